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

/* Fabric syncs each table with its old engine, V1, or its new one. */
enum sync_engine { ENGINE_UNKNOWN, ENGINE_V1, ENGINE_V2 };
extern const char *const sync_engine_names[];

struct report_row {
    const char *name;
    enum row_state state;
    enum sync_engine engine;
    const char *status; /* In Fabric's own words. */
    int64_t last_synced_at_ms;
    struct problem error;
};

struct report {
    LIST_OF(struct report_row);
};

extern const struct shape report_row_shape;

/* Sorts the rows into a name_index, and keeps the worst of rows that share a name. */
void report_index(struct report *report);
