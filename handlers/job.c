/* One job: reading it, waiting for it, canceling it and running it again. */
#include <string.h>

#include "lakesync/base/encoding.h"
#include "lakesync/handlers/access.h"
#include "lakesync/handlers/job_reply.h"
#include "lakesync/handlers/support.h"
#include "lakesync/store/lifecycle.h"

struct job_access {
    const struct http_request *request;
    enum document_form form;
    struct job_view view;
    bool may_read;
    bool may_cancel;
    bool needs_large_thread;
};

static void read_job(struct tx *tx, void *context)
{
    struct job_access *access = context;
    const struct http_request *request = access->request;
    const char *id =
        guid_is_valid(request->id) ? request->id : guid_normalize(tx->arena, request->id);
    if (!id || !access_load_job(tx, request, id, access->form, &access->view))
        return;
    access->may_read =
        (request->caller && access_may_read(tx, request->caller, &access->view.job)) ||
        secret_equal(query_text(request, "token"), access->view.job.read_token);
}

/* A job that the caller may not see is answered like one that does not exist. */
static void refuse_hidden_job(const struct http_request *request, struct http_response *response)
{
    struct error err;
    error_format(&err, ERROR_UNAUTHORIZED,
                 "this needs a valid credential, or the token from the job's Location");
    if (request->caller) {
        error_format(&err, ERROR_NOT_FOUND, "there is no job %.64s for this caller", request->id);
        err.hint = "Check the id. Finished jobs are deleted after LAKESYNC_RETENTION.";
    }
    respond_error(request, response, &err);
}

static void show(const struct http_request *request, struct http_response *response,
                 enum reply_style style)
{
    int64_t wait_ms = 0;
    struct job_access access = {request, reply_form(style)};
    bool has_credential = request->caller || query_text(request, "token");
    if (has_credential && !(read_wait_ms(request, response, &wait_ms) &&
                            app_read(request, response, read_job, &access)))
        return;
    if (access.may_read)
        job_reply(request, response, &access.view, style, wait_ms);
    else
        refuse_hidden_job(request, response);
}

void handle_job(const struct http_request *request, struct http_response *response)
{
    show(request, response, REPLY_MONITOR);
}

void handle_job_result(const struct http_request *request, struct http_response *response)
{
    show(request, response, REPLY_RESULT);
}

static void cancel(struct tx *tx, void *context)
{
    struct job_access *access = context;
    read_job(tx, access);
    if (!access->may_read || !access_may_cancel(access->request->caller, &access->view.job))
        return;
    /* Large jobs take turns, or one commit could have to end dozens of them. */
    const char *id = access->view.job.id;
    access->needs_large_thread =
        !access->request->may_be_large && targets_size(tx, id) >= (int64_t)LARGE_JOB_SIZE;
    if (access->needs_large_thread)
        return;
    job_cancel(tx, id);
    access->may_cancel =
        job_load_for(tx, id, &(struct job_reader){DOCUMENT_WHOLE, true}, &access->view);
}

void handle_job_cancel(const struct http_request *request, struct http_response *response)
{
    struct job_access access = {request, DOCUMENT_NONE};
    if (!app_write(request, response, cancel, &access))
        return;
    if (access.needs_large_thread)
        ask_for_large_thread(response);
    else if (access.may_cancel)
        job_reply(request, response, &access.view, REPLY_MONITOR, 0);
    else if (access.may_read)
        refuse(request, response, ERROR_FORBIDDEN,
               "only the caller that started a job, or LAKESYNC_API_KEY, may cancel it");
    else
        refuse_hidden_job(request, response);
}

void handle_job_retry(const struct http_request *request, struct http_response *response)
{
    struct job_access access = {request, DOCUMENT_RESULT};
    if (!may_block(request, response) || !app_read(request, response, read_job, &access))
        return;
    const struct job *job = &access.view.job;
    if (!access.may_read) {
        refuse_hidden_job(request, response);
    } else if (!status_is_final(job->status)) {
        refuse(request, response, ERROR_CANNOT_RETRY, "job %s has not ended", job->id);
    } else if (!job->request) {
        refuse(request, response, ERROR_CANNOT_RETRY, "the request of job %s was not kept",
               job->id);
    } else {
        struct http_request again = *request;
        again.body = job->request;
        again.body_size = strlen(job->request);
        handle_job_start(&again, response, job->kind);
    }
}
