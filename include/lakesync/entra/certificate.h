/* An application's certificate and RSA key, and the assertions that it signs with them. */
#pragma once
#include "lakesync/base/arena.h"
#include "lakesync/base/error.h"

struct certificate;

/* Reads a PEM or PKCS#12 file into the arena. `password` may be NULL. NULL on failure. */
MUST_USE struct certificate *certificate_load(struct arena *arena, const char *path,
                                              const char *password, struct error *err);

/* A PS256 JWT with which the application proves itself at `token_url`. NULL on failure. */
MUST_USE const char *certificate_assert(struct arena *arena, const struct certificate *certificate,
                                        const char *client_id, const char *token_url,
                                        int64_t now_ms, struct error *err);
