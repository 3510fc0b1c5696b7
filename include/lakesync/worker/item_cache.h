/* A cache of Fabric's items and lists. One thread at a time looks each up, and none waits for it.
 */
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
 * long list fails with FAULT_PACED after some pages, and the next call goes on from there. So does
 * one that another thread is reading, or that misses have had read too often. */
MUST_USE bool item_cache_get(struct item_cache *item_cache, const struct fabric *fabric,
                             struct arena *arena, const char *tenant, const char *path,
                             int64_t since_ms, struct listing *out, struct error *err);

/* Says that what a job wanted was not at `path`. Once misses keep coming faster than one in
 * `call_gap_ms`, the lists that they are in are together read no faster than that. */
void item_cache_note_miss(struct item_cache *item_cache, struct arena *arena, const char *tenant,
                          const char *path, int64_t now_ms, int64_t call_gap_ms);
bool item_cache_has_many_misses(struct item_cache *item_cache, int64_t now_ms);
