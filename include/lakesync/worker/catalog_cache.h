/* Rounds of questions to SQL endpoints. An endpoint has one at a time, which its targets share, and
 * sessions are kept from one to the next. Nobody waits here for another thread. */
#pragma once
#include "lakesync/jobs/sighting.h"
#include "lakesync/worker/session.h"

struct catalog_cache;

MUST_USE struct catalog_cache *catalog_cache_new(void);
void catalog_cache_free(struct catalog_cache *catalog_cache);

/* Gives a survey of the target's endpoint that was asked for after `after_ms`, which has passed.
 * Fails with FAULT_PACED while another round runs, or the last is too recent. */
MUST_USE bool catalog_cache_get(struct session *session, struct arena *arena,
                                const struct target *target, int64_t after_ms,
                                struct sql_catalog *out, struct error *err);
