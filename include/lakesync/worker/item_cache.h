/* A cache of Fabric's items and lists. Threads that want the same one share its look-up. */
#pragma once
#include "lakesync/fabric/items.h"

struct item_cache;

MUST_USE struct item_cache *item_cache_new(void);
void item_cache_free(struct item_cache *item_cache);

struct listing {
    struct items items;
    int64_t fetched_at_ms; /* When its first page was asked for. */
};

/* Copies what lies at `path` into the arena, from a look-up that began at or after `since_ms`. A
 * long list fails with FAULT_PACED after some pages, and the next call goes on from there. */
MUST_USE bool item_cache_get(struct item_cache *item_cache, const struct fabric *fabric,
                             struct arena *arena, const char *tenant, const char *path,
                             int64_t since_ms, struct listing *out, struct error *err);
