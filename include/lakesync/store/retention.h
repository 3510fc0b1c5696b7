/* Keeping the store small, and seeing that it works. */
#pragma once
#include "lakesync/store/store.h"

/* Deletes some of what is older than the retention. Gives the time at which to call it again. */
int64_t store_sweep(struct tx *tx, int64_t retention_ms, int64_t jobs_max);

/* Sweeps, and searches for damage, in transactions of its own. It logs a failure, and gives the
 * time at which to call it again. */
int64_t store_maintain(struct store *store, struct arena *arena, int64_t retention_ms);

/* A write that changes nothing of meaning, but fails where a real one would. */
void store_probe(struct tx *tx, void *unused);
