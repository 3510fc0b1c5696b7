#include "lakesync/handlers/job_reply.h"

#include "lakesync/handlers/access.h"
#include "lakesync/handlers/support.h"

static const char *const style_names[] = {[REPLY_ACCEPTED] = "accepted",
                                          [REPLY_MONITOR] = "monitor",
                                          [REPLY_RESULT] = "result",
                                          [REPLY_STYLE_COUNT] = NULL};

struct lookup {
    const struct http_request *request;
    enum reply_style style;
    bool found;
    struct job_view view;
};

enum document_form reply_form(enum reply_style style)
{
    return style == REPLY_MONITOR ? DOCUMENT_WHOLE : DOCUMENT_RESULT;
}

static int status_of(const struct job *job, enum reply_style style)
{
    if (style == REPLY_MONITOR)
        return 200;
    if (style == REPLY_ACCEPTED || !status_is_final(job->status))
        return 202;
    return job->status == STATUS_SUCCEEDED ? 200 : 424;
}

static void answer(const struct http_request *request, struct http_response *response,
                   const struct job_view *view, enum reply_style style)
{
    const struct job *job = &view->job;
    struct buffer body = {.arena = request->arena};
    job_document_serve(&body, view->document, job, request->base_url);
    respond_text(response, status_of(job, style), "application/json", body.data);
    if (response->status == 202) {
        const char *url = text_format(request->arena, "%s/jobs/%s", request->base_url, job->id);
        respond_header(request, response, "Location",
                       text_format(request->arena, "%s/result?wait=25&token=%s", url,
                                   text_or(job->read_token, "")));
        respond_header(request, response, "Operation-Location", url);
    }
    if (response->status == 202 || !status_is_final(job->status))
        respond_header(request, response, "Retry-After", "1");
}

static bool is_due(const struct lookup *lookup)
{
    return lookup->request->wait_is_over || status_is_final(lookup->view.job.status);
}

static void read_document(struct tx *tx, void *context)
{
    struct lookup *lookup = context;
    UNREAD(job_load(tx, lookup->request->wait_key, reply_form(lookup->style), &lookup->view));
}

static void load_if_due(struct tx *tx, void *context)
{
    struct lookup *lookup = context;
    const struct http_request *request = lookup->request;
    tx_read_ahead(tx, read_document, lookup);
    lookup->found = job_load(tx, request->wait_key, DOCUMENT_NONE, &lookup->view);
    if (lookup->found && is_due(lookup))
        lookup->found = access_load_job(tx, request, request->wait_key, reply_form(lookup->style),
                                        &lookup->view);
}

static void resume(const struct http_request *request, struct http_response *response)
{
    struct lookup lookup = {request,
                            (enum reply_style)text_index(style_names, request->wait_context)};
    if (!app_read(request, response, load_if_due, &lookup))
        return;
    if (!lookup.found)
        refuse(request, response, ERROR_NOT_FOUND, "job %s is no longer kept", request->wait_key);
    else if (lookup.view.document)
        answer(request, response, &lookup.view, lookup.style);
    else if (is_due(&lookup))
        ask_for_large_thread(response);
}

void job_reply(const struct http_request *request, struct http_response *response,
               const struct job_view *view, enum reply_style style, int64_t wait_ms)
{
    if (view->document && (wait_ms == 0 || status_is_final(view->job.status)))
        answer(request, response, view, style);
    else
        response->wait = (struct http_wait){view->job.id, style_names[style], wait_ms, resume};
}
