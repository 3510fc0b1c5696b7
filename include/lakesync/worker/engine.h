/* The steps that move jobs on. The engine has no thread of its own: the pool drives it, or a test
 * does, in virtual time. */
#pragma once
#include "lakesync/alerts/destination.h"
#include "lakesync/base/id.h"
#include "lakesync/base/metrics.h"
#include "lakesync/entra/tokens.h"
#include "lakesync/refresh/refresh.h"
#include "lakesync/store/tasks.h"

struct engine_settings {
    enum refresh_api refresh_api;
    const char *fabric_url;
    const char *fabric_scope;
    const char *legacy_url;
    const char *onelake_dfs_url;
    const char *onelake_blob_url;
    int64_t onelake_concurrency;
    enum poll_mode poll;
    int64_t quota_per_minute;
    int64_t sql_quota_per_minute;
    int64_t sql_wait_ms;
    int64_t workspace_concurrency;
    int64_t retention_ms;
    struct callback_settings callbacks;
    struct alert_settings alerts;
    bool has_no_history; /* The store ends with the process, so no earlier failure is known. */
};

struct item_cache;
struct name_cache;
struct occupancy;
struct catalog_cache;
struct read_cache;

/* Hears 1 when a step begins to wait for another server, and -1 when that is over. */
struct call_listener {
    void (*on_change)(void *self, int change); /* May be NULL. */
    void *self;
};

/* What a watch's caller may do now, which can be less than when it set the watch. */
struct watch_rights {
    /* False if it may not watch in the tenant. `out_workspaces` stays empty if any will do. */
    bool (*get)(const void *self, struct arena *arena, const char *caller, const char *tenant,
                struct texts *out_workspaces);
    const void *self;
};

/* All of it is borrowed. */
struct engine {
    const struct engine_settings *settings;
    struct store *store;
    struct tokens *tokens;
    struct transport transport;
    const struct entropy *entropy;
    struct item_cache *item_cache;
    struct name_cache *name_cache; /* NULL to look up no names for ids. */
    struct catalog_cache *catalog_cache;
    struct read_cache *read_cache;
    struct metrics *metrics;
    struct occupancy *occupancy;
    struct call_listener call_listener;
    struct watch_rights watch_rights;
};

/* One look at the store. The caller keeps it from one tick to the next. */
struct tick {
    size_t room[TASK_KIND_COUNT]; /* How many tasks of each kind may be claimed. */
    struct tasks to_renew;        /* All that the process is running. */
    int64_t sweep_at_ms;          /* These three start at 0. */
    int64_t renew_at_ms;
    int64_t watched_at_ms;

    struct tasks claimed;
    int64_t next_at_ms; /* When to tick again, unless new work or new room comes sooner. */
};

/* Ends overdue jobs, applies retention, renews leases and claims due tasks. */
MUST_USE bool engine_tick(const struct engine *engine, struct arena *arena, struct tick *tick,
                          struct error *err);

/* Runs one step as plain blocking code. If it cannot store its outcome, its lease runs out and the
 * step is run again. */
void engine_run(const struct engine *engine, const struct task *task);

/* For steps. They do what transport_send and tokens_get_soon do, and tell the call listener. */
MUST_USE bool engine_send(const struct engine *engine, struct arena *arena, const struct call *call,
                          struct reply *out_reply, struct error *err);
MUST_USE const char *engine_get_token(const struct engine *engine, struct arena *arena,
                                      const char *tenant, const char *scope, struct error *err);
