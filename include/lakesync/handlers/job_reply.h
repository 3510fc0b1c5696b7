/* Answering with a job, now or when it ends. */
#pragma once
#include "lakesync/handlers/handlers.h"
#include "lakesync/store/jobs.h"

enum reply_style {
    REPLY_MONITOR,  /* Always 200. */
    REPLY_RESULT,   /* 202 while it runs, then 200 or 424. */
    REPLY_ACCEPTED, /* Always 202. */
    REPLY_STYLE_COUNT,
};

enum document_form reply_form(enum reply_style style);

/* Answers at once if the job has ended or `wait_ms` is 0, and else parks the request. A large
 * job comes without its document, which is read when the request has its turn on a thread. */
void job_reply(const struct http_request *request, struct http_response *response,
               const struct job_view *view, enum reply_style style, int64_t wait_ms);
