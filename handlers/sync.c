/* POST /sync and POST /check */
#include <pthread.h>
#include <string.h>

#include "lakesync/base/log.h"
#include "lakesync/handlers/access.h"
#include "lakesync/handlers/job_reply.h"
#include "lakesync/handlers/support.h"
#include "lakesync/store/lifecycle.h"

enum { IDEMPOTENCY_KEY_MAX = 255, SMALL_BODY_SIZE_MAX = 2 * KIB };

struct submission {
    const struct http_request *request;
    enum request_kind kind;
    int64_t wait_ms;
    struct job_view view;
    struct targets targets;
    bool is_stored;
    struct error store_error;
    bool is_accepted;
    bool is_repeat;
    struct error refusal;
};

static bool read_idempotency_key(const struct http_request *request, const char **out,
                                 struct error *err)
{
    char *key = text_trim(request->arena, headers_get(&request->headers, "Idempotency-Key"));
    size_t size = key ? strlen(key) : 0;
    if (size > IDEMPOTENCY_KEY_MAX || utf8_valid_size(key, size) < size)
        return FAIL(err, ERROR_INVALID_REQUEST, "Idempotency-Key must be text of at most %d bytes",
                    IDEMPOTENCY_KEY_MAX);
    if (size >= 2 && key[0] == '"' && key[size - 1] == '"') { /* Its standard has it in quotes. */
        key[size - 1] = '\0';
        key++;
    }
    *out = text_or(key, NULL);
    return true;
}

static bool check_route(const struct app *app, const struct sync_request *wanted, struct error *err)
{
    EACH(spec, &wanted->targets)
        if (spec->recreate_tables && !app->can_recreate)
            return FAIL(err, ERROR_INVALID_REQUEST,
                        "recreate_tables needs Fabric's official route, and this service uses the "
                        "legacy one");
    return true;
}

static bool check_callback(const struct http_request *request, struct callback *callback,
                           struct error *err)
{
    const struct app *app = request->app;
    const char *mode = query_text(request, "mode");
    if (mode && !text_equal_nocase(mode, "webhook"))
        return FAIL(err, ERROR_INVALID_REQUEST, "the only mode is webhook");
    if (mode && query_text(request, "wait"))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "mode=webhook answers at once, so it takes no wait");
    if (mode && callback->style != CALLBACK_WEBHOOK) {
        error_format(err, ERROR_INVALID_REQUEST,
                     "mode=webhook needs the callBackUri that a WebHook activity adds to the body");
        err->hint = "In a Web activity, leave mode out: it waits by following Location.";
        return false;
    }
    if (!mode && callback->style == CALLBACK_WEBHOOK) {
        error_format(
            err, ERROR_INVALID_REQUEST,
            "callBackUri comes from a WebHook activity, which must call /sync?mode=webhook");
        err->hint = "Add ?mode=webhook to the activity's URL, and turn on its \"Report status on "
                    "callback\".";
        return false;
    }
    if (callback->style == CALLBACK_NONE)
        return true;
    callback->base_url = request->base_url;
    return callback_check(request->arena, app->callbacks, callback, err);
}

static bool prepare(const struct http_request *request, struct submission *submission,
                    struct error *err)
{
    const struct app *app = request->app;
    const struct caller *caller = request->caller;
    struct sync_request wanted;
    const char *key = NULL;
    if (!request_parse_as(request->arena, submission->kind, request->body, request->body_size,
                          &wanted, err) ||
        !check_route(app, &wanted, err) || !access_check_request(app, caller, &wanted, err) ||
        !check_callback(request, &wanted.callback, err) ||
        !read_idempotency_key(request, &key, err))
        return false;
    struct job *job = &submission->view.job;
    *job = job_new(request->arena, &wanted, caller->name, clock_now_ms(store_clock(app->store)),
                   app->entropy);
    job->idempotency_key = key;
    job->request_digest = key ? request_digest(request->arena, &wanted) : NULL;
    request_apply_default_verify(&wanted, app->default_verify);
    submission->targets = job_make_targets(request->arena, job, &wanted.targets);
    EACH(target, &submission->targets)
        if (!caller->any_workspace && !target->ref.workspace_id)
            target->allowed_workspaces = caller->workspaces;
    submission->view.document =
        job_document_cut(request->arena, job_document(request->arena, job, &submission->targets),
                         RESULT_SIZE_MAX - strlen(text_or(job->request, "")));
    return true;
}

static void read_for_accept(struct tx *tx, void *context)
{
    const struct job *job = &((struct submission *)context)->view.job;
    jobs_count_unfinished(tx);
    if (job->idempotency_key)
        job_find_by_key(tx, job->caller, job->idempotency_key);
}

static void accept(struct tx *tx, void *context)
{
    struct submission *submission = context;
    const char *new_id = submission->view.job.id;
    submission->is_accepted =
        job_accept(tx, &submission->view.job, &submission->targets, &submission->refusal);
    submission->is_repeat = !text_equal(submission->view.job.id, new_id);
    if (submission->is_repeat)
        submission->is_accepted = access_load_job(tx, submission->request, submission->view.job.id,
                                                  DOCUMENT_RESULT, &submission->view);
}

static void answer(const struct http_request *request, struct http_response *response,
                   struct submission *submission)
{
    const struct app *app = request->app;
    struct job_view *view = &submission->view;
    if (!submission->is_stored) {
        refuse_for_store(request, response, &submission->store_error);
        return;
    }
    if (!submission->is_accepted) {
        respond_error(request, response, &submission->refusal);
        return;
    }
    if (!submission->is_repeat) {
        LOG(LOG_INFO, "job accepted", "job_id", view->job.id, "caller", view->job.caller);
        metrics_count(app->metrics, METRIC_JOBS_ACCEPTED, NULL, NULL);
    }
    if (view->job.callback.style == CALLBACK_WEBHOOK)
        job_reply(request, response, view, REPLY_MONITOR, 0);
    else
        job_reply(request, response, view, submission->wait_ms > 0 ? REPLY_RESULT : REPLY_ACCEPTED,
                  submission->wait_ms);
}

static void submit(void *state, struct continuation done)
{
    struct submission *submission = state;
    const struct app *app = submission->request->app;
    store_submit(app->store, submission->request->arena, read_for_accept, accept, submission,
                 &submission->is_stored, &submission->store_error, done);
}

static void answer_after_write(const struct http_request *request, struct http_response *response)
{
    answer(request, response, request->async_state);
}

static void submit_job(const struct http_request *request, struct http_response *response,
                       enum request_kind kind)
{
    static const char *const parameters[] = {"wait", "mode", NULL};
    const struct app *app = request->app;
    struct submission *submission = arena_alloc(request->arena, sizeof *submission);
    submission->request = request;
    submission->kind = kind;
    if (!check_query(request, response, parameters) ||
        !read_wait_ms(request, response, &submission->wait_ms))
        return;
    if (!prepare(request, submission, &submission->refusal)) {
        respond_error(request, response, &submission->refusal);
    } else if (request->may_block) {
        submission->is_stored = store_write(app->store, request->arena, DURABLE, accept, submission,
                                            &submission->store_error);
        answer(request, response, submission);
    } else {
        response->async = (struct http_async){submit, submission, answer_after_write};
    }
}

void handle_job_start(const struct http_request *request, struct http_response *response,
                      enum request_kind kind)
{
    /* A parsed body takes up to 40 times its size, so large ones take turns on a thread. */
    static pthread_mutex_t large_body_mutex = PTHREAD_MUTEX_INITIALIZER;
    if (request->body_size <= SMALL_BODY_SIZE_MAX) {
        submit_job(request, response, kind);
    } else if (may_block(request, response)) {
        pthread_mutex_lock(&large_body_mutex);
        submit_job(request, response, kind);
        pthread_mutex_unlock(&large_body_mutex);
    }
}

void handle_sync(const struct http_request *request, struct http_response *response)
{
    handle_job_start(request, response, REQUEST_SYNC);
}

void handle_check(const struct http_request *request, struct http_response *response)
{
    handle_job_start(request, response, REQUEST_CHECK);
}
