/* The tables that a SQL endpoint shows in its catalogue. */
#pragma once
#include "lakesync/tables/table_name.h"

/* One table in the endpoint's catalogue. */
struct sql_table {
    const char *name;             /* schema.table */
    struct maybe_integer version; /* Of its Delta log. Only the new engine tells. */
    struct table_name parts;      /* As SQL spells them. */
    bool is_blocked;              /* The new engine's last update of it did not go through. */

    int64_t object_id;
    bool has_columns; /* Whether they were asked for. */
    struct texts columns;

    /* For a test table whose rows were asked for. */
    const char *trouble; /* Why they could not be read. */
    bool has_test_rows;  /* It has as many as were written, all with this timestamp. */
    int64_t timestamp_us;
};

/* The whole catalogue, as it was at one time. */
struct sql_catalog {
    LIST_OF(struct sql_table);
    int64_t asked_at_ms;
};

/* Sorts the tables into a name_index. Of those that share a name, the least advanced is kept. */
void sql_catalog_index(struct sql_catalog *catalog);
struct sql_table *sql_catalog_find(const struct sql_catalog *catalog, const char *name);
bool sql_catalog_has_versions(const struct sql_catalog *catalog);
struct sql_catalog sql_catalog_copy(struct arena *arena, const struct sql_catalog *catalog);
