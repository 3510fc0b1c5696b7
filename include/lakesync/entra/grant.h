/* Asking a token endpoint, and reading the token out of its answer. */
#pragma once
#include "lakesync/base/time.h"
#include "lakesync/entra/refusal.h"

#define GRANT_TIMEOUT_MS (10 * SECOND_MS)
#define GRANT_ANSWER_SIZE_MAX (128 * KIB)

struct grant {
    const char *token;
    int64_t expires_at_ms; /* 0 if the answer does not say. */
};

/* Sends the call, within the limits above. */
MUST_USE bool grant_request(const struct transport *transport, const struct clock *clock,
                            const struct issuer *issuer, struct call call, struct arena *arena,
                            struct grant *out, struct error *err);

/* Reads the JSON of Entra, a managed identity or the Azure CLI. The error never quotes it. */
MUST_USE bool grant_parse(struct arena *arena, const char *text, size_t size, int64_t asked_at_ms,
                          struct grant *out, struct error *err);

/* Whether it can follow "Bearer " in a header. */
bool token_is_well_formed(const char *token);

/* The scope without its /.default, as managed identities and the Azure CLI want it. */
char *scope_resource(struct arena *arena, const char *scope);
