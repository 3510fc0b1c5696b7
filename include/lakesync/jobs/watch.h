/* A watch is a stored request. Each round finds the endpoints that it means now. Each look reads
 * one endpoint's Delta logs, and may start a job for what has changed. */
#pragma once
#include "lakesync/jobs/target.h"
#include "lakesync/refresh/health.h"

#define WATCH_SIZE_MAX (32 * KIB)
enum { WATCHES_MAX = 200, WATCH_NAME_SIZE_MAX = 64 };

struct watch {
    const char *name;
    const char *caller;
    const char *request; /* As plain_request gives it. */
    enum verify default_verify;
    int64_t created_at_ms;
    int64_t round_at_ms;     /* When its unfinished round began, or 0. */
    int64_t resolved_at_ms;  /* When a round last ended. */
    struct texts workspaces; /* Ids, or names while they are not resolved. */
    struct problem error;    /* Why a target gave no endpoint, or not all of its own. */
    const char *tenant;
};

/* One endpoint of a watch. */
struct watched {
    const char *watch;
    int64_t position; /* Of the request's target that covers it. */
    const char *tenant;
    struct endpoint_ref ref;
    int64_t since_ms; /* When this watch or an earlier one first found the endpoint. */
    int64_t resolved_at_ms;
    enum health_state state; /* As its endpoint's health was last told. */

    /* From its looks. */
    int64_t looked_at_ms;   /* The last that saw every table. */
    int64_t owed_since_ms;  /* When the next such look is or was due. */
    struct problem trouble; /* Why the last did not. */
    bool is_lasting;        /* Whether waiting will not end that trouble. */
    int64_t faults;         /* In a row. */
    int64_t tables;
    int64_t behind_tables;
    int64_t behind_since_ms;
    int64_t unproved_since_ms; /* The oldest change that only a job which asks less has covered. */
    struct problem failure;    /* What would fail a job for all of its tables. */
    int64_t mirror_read_at_ms;
    struct problem mirror_stop; /* What Fabric said then. */

    const char *job_id; /* The last that it started. */
    int64_t retries;    /* For what an earlier job did not mend. */
    int64_t retry_at_ms;
};

struct watched_list {
    LIST_OF(struct watched);
};

enum watch_status { WATCH_STARTING, WATCH_WATCHING, WATCH_CANNOT_LOOK };

/* A watch's state, over all its endpoints. */
struct watch_summary {
    enum watch_status status;
    struct problem error; /* The first thing that it cannot see. */
    int64_t endpoints;
    int64_t looked_at_ms; /* Every endpoint has been seen since then. */
    int64_t behind_since_ms;
    const char *job_id;
};

extern const struct shape watch_summary_shape;
extern const struct shape watch_shape;
extern const struct shape watched_shape;

bool watch_name_is_valid(const char *name);
/* With the default level of verify applied. False if the watch's row is damaged. */
MUST_USE bool watch_read_request(struct arena *arena, const struct watch *watch,
                                 struct sync_request *out);
struct problem watch_damage(void);
struct watch_summary watch_sum_up(struct arena *arena, const struct watch *watch,
                                  const struct watched_list *rows);

/* By its last look. What was behind before any watch began has not waited for one. */
int64_t watched_lag_ms(const struct watched *watched, int64_t now_ms);
/* Whether it cannot look, or a look is overdue. */
bool watched_is_unseen(const struct watched *watched, int64_t max_lag_ms, int64_t now_ms);
struct watch_health watched_health(struct arena *arena, const struct watched *watched,
                                   int64_t max_lag_ms, int64_t now_ms);

/* The target of a look, which is never stored. */
struct target watched_target(struct arena *arena, const struct watched *watched,
                             const struct target_spec *spec, int64_t now_ms);

/* An only_changed job for the endpoint. Without `tables`, it covers all that the watch does. */
struct sync_request watched_request(struct arena *arena, const struct watched *watched,
                                    const struct sync_request *request, struct table_names tables);
