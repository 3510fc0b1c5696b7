/* One SQL endpoint within a job: what was wished, how far it has come, and the verdict. */
#pragma once
#include "lakesync/jobs/request.h"
#include "lakesync/refresh/endpoint_ref.h"
#include "lakesync/tables/head.h"
#include "lakesync/tables/problem.h"

enum status { STATUS_QUEUED, STATUS_RUNNING, STATUS_SUCCEEDED, STATUS_FAILED, STATUS_CANCELED };
enum stage {
    STAGE_RESOLVING,
    STAGE_PREPARING,
    STAGE_WAITING,
    STAGE_REFRESHING,
    STAGE_VERIFYING,
    STAGE_DONE
};
enum outcome {
    OUTCOME_PENDING,
    OUTCOME_REFRESHED,
    OUTCOME_UNCHANGED,
    OUTCOME_FAILED,
    OUTCOME_MISSING,
    OUTCOME_STALE,
    OUTCOME_COUNT
};

/* What a table needs before its outcome stands. */
enum need { NEED_FIRST_REFRESH, NEED_FULL_REFRESH, NEED_RETRY, NEED_NOTHING };

extern const char *const status_names[];
extern const char *const stage_names[];
extern const char *const outcome_names[];

/* The error of a table that Fabric passed over, though it had changed. */
#define NOT_SYNCED "not_synced"

struct table_result {
    const char *name;
    enum outcome outcome;
    enum evidence evidence;
    bool ignored;
    const char *fabric_status;
    int64_t last_synced_at_ms;
    struct maybe_integer delta_version;
    struct problem error;

    struct table_name asked_as; /* How to ask Fabric for it alone; no name if that is in doubt. */
    bool required;              /* Named by the caller: it must exist, and is never ignored. */
    bool failed_earlier; /* Fabric passed over it this time, but it is remembered as failing. */
    bool is_suspect;     /* Fabric passed over it, and that alone is not to be trusted. */
    int64_t covered_until_ms; /* Its last sync is taken to cover the commits before this time. */
    bool is_test;
    bool is_in_doubt; /* Its outcome has yet to be held against its Delta log. */
    struct head head;
    struct commit change;
    enum need need;

    bool awaits_sql;                  /* The endpoint itself has yet to show it. */
    struct maybe_integer sql_version; /* The log version that the endpoint last gave. */
    struct problem sql_lack;          /* Its error, unless a later round does better. */
};

struct table_results {
    LIST_OF(struct table_result);
};

/* One refresh that was sent for the target. */
struct attempt {
    int64_t sent_at_ms;
    int64_t finished_at_ms;
    int64_t shared_with; /* How many other targets it served. */
    const char *operation_id;
    const char *request_id;
    struct problem fault;
};

struct attempts {
    LIST_OF(struct attempt);
};

/* An ignored table counts as ignored alone, so the others add up to `tables`. */
struct summary {
    int64_t tables;
    int64_t of[OUTCOME_COUNT];
    int64_t ignored;
};

struct target {
    const char *job_id;
    int64_t position;   /* Orders a job's targets, with gaps for what "*" turns into. */
    int64_t siblings;   /* How many targets share the job's size limit. */
    const char *tenant; /* NULL for the service's own. */
    int64_t created_at_ms;
    int64_t deadline_at_ms;
    struct target_spec spec;
    struct texts allowed_workspaces; /* What a workspace's name may resolve to. Empty for any. */

    struct endpoint_ref ref;
    enum status status;
    enum stage stage;
    struct problem error;
    struct problems warnings;
    struct attempts attempts;
    struct table_results tables;
    struct summary summary; /* Set at the end, when `tables` may be cut short. */

    int64_t test_timestamp_us; /* What the test tables hold, once they are written. */
    bool has_found_heads;
    struct heads heads;
    bool is_prepared;
    int64_t asking_since_ms; /* When it began to ask the endpoint itself. */
    int64_t survey_after_ms; /* Only a survey asked for after this time tells it anything. */

    bool has_full_report;
    int64_t unseen_refresh_at_ms; /* Its endpoint's, at the time of that report. */
    int64_t table_retries;
    int64_t doubts;
    int64_t retries;          /* Faults in a row, for the back-off. */
    int64_t look_up_after_ms; /* What was looked up before this time is not to be trusted. */
    struct problem last_fault;
};

struct targets {
    LIST_OF(struct target);
};

extern const struct shape target_shape;
extern const struct shape summary_shape;

bool status_is_final(enum status status);
/* Whether this table fails its job. */
bool table_is_problem(const struct table_result *table);
/* The best name that the target has so far, for messages. */
const char *target_label(const struct target *target);

/* Keeps the first few. */
void target_warn(struct arena *arena, struct target *target, const char *code, const char *message);
/* Keeps the last ten. */
void target_add_attempt(struct arena *arena, struct target *target, struct attempt attempt);

/* Counts the tables, puts problems first, and keeps the rows that the job has room for. */
void target_end(struct target *target, enum status status, struct problem error);
void target_fail(struct arena *arena, struct target *target, const struct error *err);

typedef void target_ender(struct arena *arena, struct target *target);
/* Says what it was waiting for, and the last fault. */
void target_time_out(struct arena *arena, struct target *target);
void target_cancel(struct arena *arena, struct target *target);

/* Drops the long lists that a job's document does not show. Until the end, no outcome stands. */
void target_keep_outline(struct target *target);
