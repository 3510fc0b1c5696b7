/* One SQL endpoint within a job: what was asked for, how far it has come, and the verdict. */
#pragma once
#include "lakesync/jobs/request.h"
#include "lakesync/refresh/refresh.h"
#include "lakesync/tables/findings.h"
#include "lakesync/tables/table_set.h"

enum status { STATUS_QUEUED, STATUS_RUNNING, STATUS_SUCCEEDED, STATUS_FAILED, STATUS_CANCELED };
enum stage {
    STAGE_RESOLVING,
    STAGE_PREPARING,
    STAGE_WAITING,
    STAGE_REFRESHING,
    STAGE_VERIFYING,
    STAGE_DONE
};

extern const char *const status_names[];
extern const char *const stage_names[];

/* A table as the job's document shows it. */
struct table_result {
    const char *name;
    enum outcome outcome;
    enum evidence evidence;
    bool ignored;
    const char *fabric_status;
    const char *engine;
    int64_t last_synced_at_ms;
    struct maybe_integer delta_version;
    struct maybe_integer endpoint_version;
    struct problem error;
    int64_t behind_since_ms;
    bool is_within_lag;
};

struct table_results {
    LIST_OF(struct table_result);
};

struct attempts {
    LIST_OF(struct attempt);
};

/* An ignored table counts as ignored alone, so the others add up to `tables`. */
struct summary {
    int64_t tables;
    int64_t of[OUTCOME_COUNT];
    int64_t ignored;
    int64_t findings;
    int64_t within_lag; /* Of those that are not fresh. */
};

/* A target's wait for the SQL endpoint to show its tables. */
struct sql_wait {
    int64_t since_ms; /* 0 before the first query. */
    int64_t after_ms; /* Only a catalogue asked for after this time tells it anything. */
    int64_t next_at_ms;
    bool is_over;
};

/* How far a target has come at its endpoint. It starts anew if the item turns out to have another.
 */
struct target_progress {
    bool has_begun;
    int64_t test_timestamp_us; /* What the test tables hold, once they are written. */
    bool covers_all_tables;
    bool has_listed_folders;
    const char *unlisted_schema; /* The first that may hold tables of its own. */
    bool has_read_mirror;
    bool asks_sql; /* Its next action is a query. */
    bool has_report;
    bool has_full_report;
    bool needs_full_refresh; /* Fabric refused a selective one. */
    int64_t table_retries;
    int64_t table_retry_at_ms;
    struct sql_wait sql;
};

/* Absent while `reason` is NULL. */
struct waiting_for {
    const char *reason;
    const char *job_id;
};

struct target {
    const char *job_id;
    int64_t position;   /* Orders a job's targets, with gaps for what "*" turns into. */
    int64_t siblings;   /* The job has at least so many targets. They share its size limit. */
    const char *tenant; /* NULL for the service's own. */
    int64_t created_at_ms;
    int64_t deadline_at_ms;
    struct target_spec spec;
    struct texts allowed_workspaces; /* What a workspace's name may resolve to. Empty for any. */

    struct endpoint_ref ref;
    bool is_resolved;
    bool is_parked; /* It waits behind its workspace's limit. Set only in an outline. */
    struct waiting_for waiting_for; /* The same. */
    enum status status;
    enum stage stage;
    struct problem error;
    struct problems warnings;
    struct findings findings; /* Until the end, only those of target_add_finding. */
    struct attempts attempts;
    struct target_progress progress;
    struct table_set tables; /* Until the end. Stored apart from the rest. */

    /* From the end on. The results may be cut short, but the summary counts all. */
    struct table_results results;
    struct summary summary;

    /* After faults. */
    int64_t not_before_ms;
    int64_t retries;          /* In a row, for the back-off. */
    int64_t doubts;           /* How often the item was looked up anew. */
    int64_t look_up_after_ms; /* What was looked up before this time is not to be trusted. */
    struct problem last_fault;
};

struct targets {
    LIST_OF(struct target);
};

extern const struct shape target_shape;
extern const struct shape summary_shape;

bool status_is_final(enum status status);
/* The best name that the target has so far, for messages. */
const char *target_label(const struct target *target);

/* `allowed` is a caller's workspaces by id, or empty if any will do. */
bool workspace_is_allowed(const struct texts *allowed, const char *workspace_id);

/* Gives the target its endpoint, and lists the tables that the caller named. */
void target_resolve(struct arena *arena, struct target *target, const struct endpoint_ref *ref);

/* Keeps the first few. */
void target_warn(struct arena *arena, struct target *target, const char *code, const char *message);
/* Keeps the last ten. */
void target_add_attempt(struct arena *arena, struct target *target, struct attempt attempt);

/* Drops the long lists that a job's document does not show. */
void target_keep_outline(struct target *target);
