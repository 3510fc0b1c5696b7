/* Calling Fabric, and reading its refusals. */
#pragma once
#include "lakesync/base/time.h"
#include "lakesync/base/transport.h"
#include "lakesync/refresh/fault.h"

/* The transport already adds the token and keeps the quota. URLs have no final slash. */
struct fabric {
    struct transport transport;
    const struct clock *clock;
    const char *url;
    const char *legacy_url;
};

struct answer {
    struct reply reply;
    cJSON *body;            /* NULL if it is not JSON. */
    const char *request_id; /* NULL if there is none. */
};

/* True for a 2xx answer. Any other is classified in `err`, with Fabric's code, words and id. */
MUST_USE bool fabric_call(const struct fabric *fabric, struct arena *arena, const struct call *call,
                          enum occasion occasion, struct answer *out, struct error *err);

/* Classifies the error object of a failed operation or batch. Always false. */
bool fabric_operation_failed(struct arena *arena, const struct answer *answer, const cJSON *error,
                             struct error *err);
/* Fails with ERROR_BAD_UPSTREAM_RESPONSE. `lack` says what is wrong with the answer. */
bool fabric_unreadable(const struct answer *answer, const char *lack, struct error *err);

/* An error in any of Fabric's forms, bare text too: its outermost code, and all its messages. */
struct problem fabric_read_problem(struct arena *arena, const cJSON *error);

/* The class of a reply that is not 2xx. */
enum fault fabric_fault_of(struct arena *arena, const struct reply *reply);
