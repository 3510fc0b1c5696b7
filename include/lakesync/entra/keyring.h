/* A tenant's signing keys, fetched when needed and cached. Safe for any number of threads.
 *
 * The set is fetched again after an hour, and for an unknown key at most every 5 minutes. One
 * thread fetches at a time, and a failure leaves the last good set in place. */
#pragma once
#include "lakesync/base/time.h"
#include "lakesync/base/transport.h"
#include "lakesync/entra/jwt.h"

struct keyring;

/* Calls nobody yet. The transport and the clock must outlive the result. */
MUST_USE struct keyring *keyring_new(const char *authority_url, const char *tenant_id,
                                     const struct transport *transport, const struct clock *clock);
void keyring_free(struct keyring *keyring);

/* Copies the key of this id into the arena. Fails with ERROR_UNAUTHORIZED if the tenant has no such
 * key, with FAULT_PASSING if Entra could not be asked, and with FAULT_BUSY if the answer takes a
 * fetch and `may_block` is false. */
MUST_USE bool keyring_find(struct keyring *keyring, struct arena *arena, const char *id,
                           bool may_block, struct jwk *out, struct error *err);
