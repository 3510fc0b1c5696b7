/* The tables that a SQL endpoint shows in its catalogue. */
#pragma once
#include "lakesync/base/record.h"

/* One table in the endpoint's catalogue. */
struct sql_table {
    const char *name;             /* schema.table */
    struct maybe_integer version; /* Of its Delta log. Only the new engine tells. */

    /* For a test table whose rows were asked for. */
    const char *trouble; /* Why they could not be read. */
    bool has_test_rows;  /* It has as many as were written, all with this timestamp. */
    int64_t timestamp_us;
};

/* The whole catalogue, as one round found it. */
struct sql_catalog {
    LIST_OF(struct sql_table);
    int64_t asked_at_ms;
};

/* Sorts the tables for the look-ups. Of those that share a name, the least advanced is kept. */
void sql_catalog_index(struct sql_catalog *survey);
struct sql_table *sql_catalog_find(const struct sql_catalog *survey, const char *name);
/* NULL unless exactly one table has this name if case is ignored. */
const struct sql_table *sql_catalog_find_nocase(const struct sql_catalog *survey, const char *name);
struct sql_catalog sql_catalog_copy(struct arena *arena, const struct sql_catalog *survey);
