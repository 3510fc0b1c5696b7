/* The names of workspaces and items that callers gave by id. They are only shown, so nothing here
 * waits for Fabric or fails, and a name may be out of date. Safe for any number of threads. */
#pragma once
#include "lakesync/worker/engine.h"

struct name_cache;

/* Has name_cache_list_workspaces called soon, apart from any step. `tenant` lasts as long as the
 * cache, and there is one such call at a time for each. */
struct name_cache_scheduler {
    void (*schedule)(void *self, const char *tenant);
    void *self;
};

MUST_USE struct name_cache *name_cache_new(struct name_cache_scheduler scheduler);
void name_cache_free(struct name_cache *cache);

/* The key is a workspace's id, or any other text that stands for one thing in the tenant. */
void name_cache_put(struct name_cache *cache, struct arena *arena, const char *tenant,
                    const char *key, const char *name);
/* NULL if it is not known. A name outlasts the access to what it names. */
const char *name_cache_get(struct name_cache *cache, struct arena *arena, const char *tenant,
                           const char *key);

/* Schedules a listing of the tenant's workspaces, unless a recent one has this workspace. */
void name_cache_want_workspace(struct name_cache *cache, const char *tenant,
                               const char *workspace_id, int64_t now_ms);

/* Calls Fabric, with at most a twentieth of the quota, and only while half of it is unused. */
void name_cache_list_workspaces(const struct engine *engine, const char *tenant);
