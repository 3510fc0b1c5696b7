/* Turns a refusal to give a token into an error with a hint, and without secrets. */
#pragma once
#include "lakesync/base/transport.h"

/* The source of a token: Entra, a managed identity or the Azure CLI. */
struct issuer {
    const char *name;   /* As the subject of a sentence. */
    const char *hint;   /* For a lasting refusal without a known AADSTS code. Static text. */
    const char *secret; /* What it was sent, and might echo; or NULL. */
    bool restarts;      /* It answers 404 and 410 for a while when it is being updated. */
};

/* For an answer that is not a success. Always false. */
bool refusal_from_reply(struct arena *arena, const struct issuer *issuer, const struct reply *reply,
                        int64_t now_ms, struct error *err);

/* A lasting error from the issuer's error text, which may hold an AADSTS code. Always false. */
bool refusal_from_text(struct arena *arena, const struct issuer *issuer, const char *error_text,
                       struct error *err);

/* Hides `secret`, which must not be empty, and any part of it that is 12 bytes or longer. */
const char *refusal_redact(struct arena *arena, const char *text, const char *secret);
