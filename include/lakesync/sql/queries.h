/* The queries that ask a SQL endpoint what it shows. No text of a caller's is ever part of one. */
#pragma once
#include "lakesync/sql/mcp.h"
#include "lakesync/tables/sql_catalog.h"

#define LOG_STATUS_VIEW "dm_db_external_tables_log_status"

/* Fills an empty survey with the whole catalogue, indexed, or fails. A result that the route cuts
 * short takes further queries. `with_versions` needs the view above. */
MUST_USE bool sql_read_catalog(const struct mcp *mcp, struct arena *arena, bool with_versions,
                               struct sql_catalog *survey, struct error *err);

/* Reads the test tables that the survey has in this schema, each of which should have `rows`. It is
 * a query apart, so that a table which cannot be read does not hide the catalogue. */
MUST_USE bool sql_read_test_tables(const struct mcp *mcp, struct arena *arena, const char *schema,
                                   int64_t rows, struct sql_catalog *survey, struct error *err);
