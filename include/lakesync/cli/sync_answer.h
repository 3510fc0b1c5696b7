/* What a service's answer says of a job. The service may be anything that a URL leads to. */
#pragma once
#include "lakesync/base/json.h"
#include "lakesync/base/transport.h"
#include "lakesync/jobs/target.h"

struct sync_answer {
    const cJSON *document;
    const char *id; /* A GUID. */
    enum status status;
};

/* Fails unless the reply holds a job that agrees with itself, and is job `id` if that is not NULL.
 * A refusal of what was asked is ERROR_INVALID_REQUEST; one that may pass is FAULT_PASSING. The
 * hint of `err` may lie in the arena. */
MUST_USE bool sync_answer_read(struct arena *arena, const struct reply *reply, const char *id,
                               struct sync_answer *out, struct error *err);
