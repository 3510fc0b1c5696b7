/* What is remembered of a SQL endpoint from one refresh to the next. */
#pragma once
#include "lakesync/jobs/target.h"
#include "lakesync/tables/report.h"

/* Fabric can answer NotRun for a table whose last sync failed. Without this memory, a pipeline's
 * retry would turn it green. */
struct failing_table {
    const char *name;
    int64_t since_ms;
    int64_t last_synced_at_ms;
    int64_t covered_until_ms; /* See endpoint_covered_until_ms. */
    int64_t failed_at_ms;     /* The latest failure. */
    struct problem error;
};

struct failing_tables {
    LIST_OF(struct failing_table); /* Sorted by name. */
};

struct past_run {
    int64_t duration_ms;
    bool was_full;
    int64_t synced_at_ms; /* The latest of its tables' syncs, by Fabric's clock. 0 without any. */
};

struct past_runs {
    LIST_OF(struct past_run); /* The last few, oldest first. */
};

struct endpoint {
    const char *tenant;
    struct endpoint_ref ref;
    int64_t last_success_at_ms;
    struct past_runs runs;
    struct failing_tables failing;
    /* When a refresh last ended without our seeing its report, in which a table may have failed. 0
     * once every table has been checked since. */
    int64_t unseen_refresh_at_ms;
};

extern const struct shape endpoint_shape;

/* Takes in the report of a finished refresh. */
void endpoint_learn(struct arena *arena, struct endpoint *endpoint, const struct scope *scope,
                    const struct report *report, int64_t duration_ms, int64_t now_ms);

/* Adds those that are not yet known to be failing. */
void endpoint_add_failing(struct arena *arena, struct endpoint *endpoint,
                          const struct failing_tables *tables);
/* Forgets a table's failure, unless it has failed again since that time. */
void endpoint_pardon(struct endpoint *endpoint, const char *name, int64_t as_of_ms);

const struct failing_table *endpoint_find_failing(const struct endpoint *endpoint,
                                                  const char *name);

/* Whether a table with this last sync may have failed in a refresh that we did not see end. */
bool endpoint_may_hide_failure(const struct endpoint *endpoint, int64_t last_synced_at_ms);

/* A sync's time is that of its end, and a commit can land while it runs. Gives the start of the
 * recent refresh in which this sync took place, or else the time itself. */
int64_t endpoint_covered_until_ms(const struct endpoint *endpoint, int64_t last_synced_at_ms);

/* The median of the recent runs, or 0 without any. */
int64_t endpoint_usual_duration_ms(const struct endpoint *endpoint);
