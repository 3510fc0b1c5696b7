/* What is remembered of a SQL endpoint from one refresh to the next. */
#pragma once
#include "lakesync/sync/report.h"
#include "lakesync/sync/target.h"

/* Fabric can answer NotRun for a table whose last sync failed. Without this memory, a pipeline's
 * retry would turn it green. */
struct failing_table {
    const char *name;
    int64_t since_ms;
    int64_t last_synced_at_ms;
    int64_t failed_at_ms; /* The latest failure. */
    struct problem error;
};

struct failing_tables {
    LIST_OF(struct failing_table); /* Sorted by name. */
};

struct past_run {
    int64_t duration_ms;
    bool was_full;
};

struct past_runs {
    LIST_OF(struct past_run); /* The last few, oldest first. */
};

struct endpoint {
    const char *tenant;
    struct place place;
    int64_t last_success_at_ms;
    struct past_runs runs;
    struct failing_tables failing;
};

extern const struct shape endpoint_shape;

/* Takes in the report of a finished refresh. */
void endpoint_learn(struct arena *arena, struct endpoint *endpoint, const struct scope *scope,
                    const struct report *report, int64_t duration_ms, int64_t now_ms);

/* Forgets a table's failure, unless it has failed again since that time. */
void endpoint_pardon(struct endpoint *endpoint, const char *name, int64_t as_of_ms);

const struct failing_table *endpoint_find_failing(const struct endpoint *endpoint,
                                                  const char *name);

/* The median of the recent runs, or 0 without any. */
int64_t endpoint_usual_duration_ms(const struct endpoint *endpoint);
