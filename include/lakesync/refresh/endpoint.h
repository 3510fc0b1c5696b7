/* What is remembered of a SQL endpoint from one refresh to the next, beside its tables' histories.
 */
#pragma once
#include "lakesync/refresh/refresh.h"
#include "lakesync/tables/table_set.h"

struct endpoint {
    const char *tenant;
    struct endpoint_ref ref;
    int64_t last_success_at_ms;
    int64_t failing_tables; /* How many. */
    struct past_runs runs;
    int64_t newest_refresh; /* These two as in struct check_policy. */
    int64_t lost_refresh;
};

extern const struct shape endpoint_shape;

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
