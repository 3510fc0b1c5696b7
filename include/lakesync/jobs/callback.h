/* Telling a caller that its job has ended. A callback's URL is a secret: only its host is shown. */
#pragma once
#include "lakesync/base/encoding.h"
#include "lakesync/base/record.h"
#include "lakesync/base/transport.h"

enum callback_style {
    CALLBACK_NONE,
    CALLBACK_SIGNED,  /* The job, signed as in Standard Webhooks. */
    CALLBACK_WEBHOOK, /* What Data Factory's WebHook activity expects. */
};

enum callback_status { CALLBACK_PENDING, CALLBACK_DELIVERED, CALLBACK_ABANDONED };
extern const char *const callback_status_names[];

struct callback {
    enum callback_style style;
    const char *url; /* Dropped once it is no longer pending. */
    const char *host;
    const char *base_url; /* Where its caller reached us, for the job's links. */
    enum callback_status status;
    int64_t attempts;
};

extern const struct shape callback_shape;

struct signing_keys {
    LIST_OF(struct bytes);
};

struct callback_settings {
    struct texts hosts; /* In lower case: hooks.example.com, or *.example.com. */
    struct signing_keys keys;
};

/* Each secret is whsec_ and base64; commas or spaces part them. A failure never quotes one. */
MUST_USE bool callback_parse_secrets(struct arena *arena, const char *text,
                                     struct signing_keys *out, struct error *err);

/* Whether the settings allow this callback. Sets its host. */
MUST_USE bool callback_check(struct arena *arena, const struct callback_settings *settings,
                             struct callback *callback, struct error *err);

/* A POST of JSON, with a callback's limits on the answer. */
struct call callback_post(struct arena *arena, const char *url, const char *body);
/* Adds the headers of Standard Webhooks, for the message that is about `subject_id`. */
void callback_sign(struct arena *arena, const struct signing_keys *keys, const char *subject_id,
                   int64_t now_ms, struct call *call);

/* One attempt to deliver an ended job's document. */
struct call callback_call(struct arena *arena, const struct callback_settings *settings,
                          const struct callback *callback, const char *job_id, const char *document,
                          int64_t now_ms);

/* Counts an attempt that brought `reply`, whose status is 0 if there was none. If the callback is
 * still pending, gives the time of the next. */
int64_t callback_after_attempt(struct callback *callback, const struct reply *reply,
                               int64_t job_ended_at_ms, int64_t now_ms, uint64_t random);
void callback_close(struct callback *callback, enum callback_status status);
