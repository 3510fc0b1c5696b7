/* What is concluded about one table, and what the conclusion is measured against. */
#pragma once
#include "lakesync/tables/evidence.h"
#include "lakesync/tables/problem.h"

enum outcome {
    OUTCOME_NONE, /* There is none yet, or there is no such table. */
    OUTCOME_REFRESHED,
    OUTCOME_UNCHANGED,
    OUTCOME_FAILED,
    OUTCOME_MISSING,
    OUTCOME_STALE,
    OUTCOME_UNVERIFIED,
    OUTCOME_COUNT
};
extern const char *const outcome_names[];

/* Refreshed or unchanged. */
bool outcome_is_fresh(enum outcome outcome);
/* Failed, missing or stale. */
bool outcome_is_failure(enum outcome outcome);

/* The next fact that a table needs. A target serves the later ones first. */
enum table_need {
    NEED_NOTHING,
    NEED_SQL,          /* What the endpoint shows, for the first time or once more. */
    NEED_RETRY,        /* Another refresh, after a back-off. */
    NEED_FULL_REFRESH, /* A selective one did not find it. */
    NEED_REFRESH,
    NEED_COLUMNS, /* How the columns that the endpoint shows differ from the log's. */
    NEED_SCHEMA,
    NEED_SQL_LOG, /* How what the endpoint shows relates to the Delta log. */
    NEED_CHANGES, /* The commits since its last sync. */
    NEED_HEAD,
};

bool need_is_refresh(enum table_need need);
bool need_is_delta(enum table_need need);

/* The source that decided an outcome. */
enum source { SOURCE_REPORT, SOURCE_HISTORY, SOURCE_LOG, SOURCE_SQL };

/* While something is needed, the outcome is what the facts so far would give. */
struct table_verdict {
    enum table_need need;
    enum outcome outcome;
    enum evidence evidence;
    enum source source;
    bool only_data_changed; /* Since its last sync, so a version that SQL shows is proof. */
    bool is_within_lag;     /* A check lets it pass, though it is not fresh. */
    struct problem error;
    const char *warning; /* Why its freshness is unknown. */
};

extern const struct shape table_verdict_shape;

/* Stands for the lost report of an endpoint about which nothing is remembered between runs. */
enum { REFRESH_BEFORE_HISTORY = 1 };

/* What tables are judged for. */
enum judge_mode {
    MODE_SYNC,
    MODE_ONLY_CHANGED, /* A sync that refreshes only the tables that are not settled. */
    MODE_CHECK,        /* Nothing is refreshed. */
    MODE_LOOK,         /* A watch wants the heads, and no verdict. */
};
extern const char *const judge_mode_names[];

/* What a job asks of its tables, and where it and their endpoint stand. An endpoint's refreshes
 * have rising numbers, by which facts are ordered without trusting a clock. */
struct check_policy {
    enum verify verify;
    enum evidence min_evidence;
    bool needs_schema; /* A table whose schema cannot be read does not pass. */
    bool recreates;
    int64_t test_timestamp_us; /* What the test tables were last given. */
    bool sql_wait_is_over;
    int64_t newest_refresh; /* The last that has ended. */
    int64_t lost_refresh;   /* The last whose report was never seen, or 0. */
    int64_t now_ms;
    enum judge_mode mode;
    int64_t accepted_at_ms;
    int64_t max_lag_ms;
    bool has_endpoint_fault; /* The endpoint's last try met a lasting fault. */
};
