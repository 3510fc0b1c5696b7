/* Reads a job from a service's answer. --server may lead to anything, so nothing is assumed. */
#pragma once
#include "lakesync/base/json.h"
#include "lakesync/base/transport.h"
#include "lakesync/jobs/target.h"

struct sync_answer {
    const cJSON *document;
    const char *id; /* A GUID. */
    enum status status;
};

/* Fails unless the reply holds a job whose status matches its targets', and is job `id` if that is
 * not NULL. A refusal of what was asked is ERROR_INVALID_REQUEST; one that may pass is
 * FAULT_PASSING. The hint of `err` may lie in the arena. */
MUST_USE bool sync_answer_read(struct arena *arena, const struct reply *reply, const char *id,
                               struct sync_answer *out, struct error *err);
