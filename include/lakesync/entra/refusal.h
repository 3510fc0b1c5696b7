/* Turns a refusal to give a token into an error with a hint, and without secrets. */
#pragma once
#include "lakesync/base/transport.h"

/* Whoever was asked for a token. */
struct issuer {
    const char *name;   /* As the subject of a sentence. */
    const char *hint;   /* For a lasting refusal without a known AADSTS code. Static text. */
    const char *secret; /* What it was sent, and might echo; or NULL. */
    bool restarts;      /* It answers 404 and 410 for a while when it is being updated. */
};

/* For an answer that is not a success. Always false. */
bool refusal_from_reply(struct arena *arena, const struct issuer *issuer, const struct reply *reply,
                        int64_t now_ms, struct error *err);

/* A lasting error from the issuer's own words, which may hold an AADSTS code. Always false. */
bool refusal_from_words(struct arena *arena, const struct issuer *issuer, const char *words,
                        struct error *err);

/* Hides a secret, which is not empty, and also the pieces of it that a shortened echo leaves. */
const char *refusal_scrub(struct arena *arena, const char *text, const char *secret);
