/* What a refresh was asked to cover, and what Fabric then said of each table. */
#pragma once
#include "lakesync/tables/problem.h"
#include "lakesync/tables/table_name.h"

enum { SCOPE_TABLES_MAX = 25 }; /* Fabric's limit for one selective refresh. */

struct scope {
    bool all;
    bool recreate;
    struct table_names tables; /* Qualified. Empty if `all`, and only then. */
};

extern const struct shape scope_shape;

/* From best to worst. A status that we do not know is a failure. */
enum row_state { ROW_SUCCESS, ROW_NOT_RUN, ROW_FAILURE };

struct report_row {
    const char *name;
    enum row_state state;
    const char *status; /* In Fabric's own words. */
    int64_t last_synced_at_ms;
    struct problem error;
};

struct report {
    LIST_OF(struct report_row);
};

/* Sorts the rows for the functions below, and keeps the worst of rows that share a name. */
void report_index(struct report *report);

const struct report_row *report_find(const struct report *report, const char *name);
/* How many rows have this name if case is ignored, and the first of them. */
size_t report_find_nocase(const struct report *report, const char *name,
                          const struct report_row **out_first);

/* Whether the row only says that a selective refresh did not find the name that it was given. */
bool report_row_is_unfound(const struct report_row *row, const struct scope *scope);
