/* Whether a token's claims are meant for this service, now. Free of I/O. */
#pragma once
#include "lakesync/base/json.h"
#include "lakesync/base/text.h"

struct claim_rules {
    struct texts audiences;    /* LAKESYNC_AUDIENCE */
    const char *tenant_id;     /* AZURE_TENANT_ID, as a plain GUID */
    const char *authority_url; /* AZURE_AUTHORITY_HOST, without a final slash */
};

/* The user or application that a token was issued to. */
struct principal {
    const char *object_id; /* A plain GUID. */
    struct texts roles;
};

/* Fails with ERROR_UNAUTHORIZED and a message that names the claim but not its value. */
MUST_USE bool claims_check(struct arena *arena, const struct claim_rules *rules,
                           const cJSON *claims, int64_t now_ms, struct principal *out,
                           struct error *err);
