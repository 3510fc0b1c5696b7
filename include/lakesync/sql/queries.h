/* The queries that are sent to a SQL endpoint. A name in one is always quoted. */
#pragma once
#include "lakesync/sql/mcp.h"
#include "lakesync/tables/sql_catalog.h"
#include "lakesync/tables/table_key.h"

/* What to do about sys.dm_db_external_tables_log_status, the view that gives versions. */
enum view_use {
    VIEW_OPTIONAL, /* Go on without it if Fabric says that there is no such view. */
    VIEW_ABSENT,   /* Do not ask for it. */
    VIEW_REQUIRED, /* Fail without it. */
};

/* Fills an empty catalogue with all tables, indexed, or fails. A result that the route cuts short
 * takes further queries. `*view` becomes absent if Fabric says so, and required by any version. */
MUST_USE bool sql_read_catalog(const struct mcp *mcp, struct arena *arena, enum view_use *view,
                               struct sql_catalog *catalog, struct error *err);

/* Reads the test tables that the catalogue has in this schema, each of which should have `rows`. It
 * is a query apart, so that a table which cannot be read does not hide the catalogue. */
MUST_USE bool sql_read_test_tables(const struct mcp *mcp, struct arena *arena, const char *schema,
                                   int64_t rows, struct sql_catalog *catalog, struct error *err);

/* Calls sys.sp_dw_refresh_ext_table with a qualified name. A refusal is only logged. */
MUST_USE bool sql_refresh_table(const struct mcp *mcp, struct arena *arena, struct table_name table,
                                struct error *err);

/* Gives their columns to the tables that have one of these bare names, in any case. */
MUST_USE bool sql_read_columns(const struct mcp *mcp, struct arena *arena, struct name_index names,
                               struct sql_catalog *catalog, struct error *err);
/* Whether that would give columns to no further table. */
bool sql_catalog_has_columns(const struct sql_catalog *catalog, struct name_index names);

/* What the queries share. */

/* Moves `*csv` to the first record after the header. A result without rows may have no header. */
MUST_USE bool sql_skip_header(struct arena *arena, const char **csv, size_t columns);
/* Fails with a passing fault. */
bool sql_unreadable(struct error *err);
