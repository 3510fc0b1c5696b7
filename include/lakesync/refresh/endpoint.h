/* What is remembered of a SQL endpoint from one refresh to the next, beside its tables' histories.
 */
#pragma once
#include "lakesync/refresh/health.h"
#include "lakesync/refresh/refresh.h"
#include "lakesync/tables/table_set.h"

struct endpoint {
    const char *tenant;
    struct endpoint_ref ref;
    struct health health;
    int64_t failing_tables;  /* How many, without the ignored ones. */
    int64_t ignored_tables;  /* How many more are failing, and were ignored by their last job. */
    int64_t behind_since_ms; /* The earliest of its tables' that are not ignored, or 0. */
    struct past_runs runs;
    int64_t newest_refresh; /* These two as in struct check_policy. */
    int64_t lost_refresh;
};

extern const struct shape endpoint_shape; /* Without the health and the counts. */

/* Counts a refresh that has ended, and gives its number. `report` is NULL if it was lost. */
int64_t endpoint_add_refresh(struct arena *arena, struct endpoint *endpoint,
                             const struct refresh *refresh, const struct report *report,
                             int64_t now_ms);

/* What the report of its newest refresh does to the histories, whether or not any job still waits
 * for it. */
struct history_changes endpoint_take_report(struct arena *arena, const struct endpoint *endpoint,
                                            const struct table_histories *histories,
                                            const struct scope *scope, const struct report *report,
                                            int64_t now_ms);

/* Drops what it has learned from refreshes, as if the last one's report had been lost. */
void endpoint_forget_refreshes(struct endpoint *endpoint, int64_t now_ms);

/* Why it is not healthy, and what to do. `failing` has the first of its failing tables. */
struct problem endpoint_error(struct arena *arena, const struct endpoint *endpoint,
                              const struct table_histories *failing);
