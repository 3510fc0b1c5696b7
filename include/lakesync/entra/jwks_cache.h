/* A tenant's signing keys, fetched when needed and cached. Safe for any number of threads.
 *
 * The set is fetched again after an hour, and for an unknown key at most every 5 minutes. One
 * thread fetches at a time, and a failure leaves the last good set in place. */
#pragma once
#include "lakesync/base/time.h"
#include "lakesync/base/transport.h"
#include "lakesync/entra/jwt.h"

struct jwks_cache;

/* Calls nobody yet. The transport and the clock must outlive the result. */
MUST_USE struct jwks_cache *jwks_cache_new(const char *authority_url, const char *tenant_id,
                                           const struct transport *transport,
                                           const struct clock *clock);
void jwks_cache_free(struct jwks_cache *cache);

/* Copies the key of this id into the arena. Fails with ERROR_UNAUTHORIZED if the tenant has no such
 * key, with FAULT_PASSING if Entra could not be asked, and with FAULT_BUSY if it would have to
 * fetch and `may_block` is false. */
MUST_USE bool jwks_cache_find(struct jwks_cache *cache, struct arena *arena, const char *id,
                              bool may_block, struct jwk *out, struct error *err);
