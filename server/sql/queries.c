#include "lakesync/sql/queries.h"

#include <inttypes.h>
#include <string.h>

#include "lakesync/base/log.h"
#include "lakesync/sql/csv.h"

enum { PAGES_MAX = 5, TABLES_MAX = 50 * 1000 };

#define LOG_STATUS_VIEW "dm_db_external_tables_log_status"

/* Every row says how many rows the result should have, so a cut shows wherever it is made. */
#define CATALOG_SQL                                                              \
    "SELECT t.object_id AS id, s.name AS schema_name, t.name AS table_name,"     \
    " %s, COUNT(*) OVER () AS total"                                             \
    " FROM sys.tables AS t JOIN sys.schemas AS s ON s.schema_id = t.schema_id%s" \
    " WHERE t.object_id > %" PRId64 " ORDER BY t.object_id"
#define VIEW_COLUMNS "COALESCE(v.log_version, -1) AS log_version, COALESCE(v.blocked, 0) AS blocked"
#define NO_VIEW_COLUMNS "-1 AS log_version, 0 AS blocked"
#define VIEW_JOIN                                                           \
    " LEFT JOIN (SELECT object_id, MIN(latest_log_version) AS log_version," \
    " MAX(CAST(is_blocked AS INT)) AS blocked"                              \
    " FROM sys." LOG_STATUS_VIEW " GROUP BY object_id) AS v ON v.object_id = t.object_id"
enum {
    COLUMN_ID,
    COLUMN_SCHEMA,
    COLUMN_TABLE,
    COLUMN_VERSION,
    COLUMN_BLOCKED,
    COLUMN_TOTAL,
    CATALOG_COLUMNS
};

/* The procedure takes no other type of argument. */
#define REFRESH_SQL "DECLARE @name nvarchar(517) = N%s; EXEC sys.sp_dw_refresh_ext_table @name;"

/* The cast fixes the form of the times, which the route would otherwise choose. */
#define ROWS_SQL                                                                                \
    "SELECT %zu AS id, COUNT(*) AS row_count, CAST(MIN([timestamp]) AS VARCHAR(32)) AS oldest," \
    " CAST(MAX([timestamp]) AS VARCHAR(32)) AS newest FROM %s"
enum { COLUMN_ROWS = 1, COLUMN_OLDEST, COLUMN_NEWEST, ROWS_COLUMNS };

bool sql_unreadable(struct error *err)
{
    error_format(err, ERROR_VERIFICATION_FAILED, "the query's result is not what was asked for");
    err->fault = FAULT_PASSING;
    return false;
}

bool sql_skip_header(struct arena *arena, const char **csv, size_t columns)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    *csv += text_starts_with(*csv, byte_order_mark) ? strlen(byte_order_mark) : 0;
    const char *header[CATALOG_COLUMNS];
    return !csv_find_record(csv) ||
           (csv_read_record(arena, csv, header, columns) && text_equal(header[0], "id"));
}

struct paging {
    int64_t last_id;
    int64_t left; /* How many tables come after that one. */
};

static bool add_table(struct arena *arena, const char *const *row, int64_t object_id,
                      struct sql_catalog *catalog)
{
    int64_t version = 0;
    int64_t blocked = 0;
    if (!text_to_integer(row[COLUMN_VERSION], -1, INT64_MAX, &version) ||
        !text_to_integer(row[COLUMN_BLOCKED], 0, 1, &blocked))
        return false;
    struct sql_table table = {
        .name = text_format(arena, "%s.%s", row[COLUMN_SCHEMA], row[COLUMN_TABLE]),
        .version = {version >= 0, version},
        .parts = {row[COLUMN_SCHEMA], row[COLUMN_TABLE]},
        .is_blocked = blocked == 1,
        .object_id = object_id,
    };
    LIST_ADD(arena, catalog, table);
    return true;
}

static bool read_page(struct arena *arena, const char *csv, struct paging *paging,
                      struct sql_catalog *catalog)
{
    int64_t total = 0;
    int64_t count = 0;
    if (!sql_skip_header(arena, &csv, CATALOG_COLUMNS))
        return false;
    for (; csv_find_record(&csv) && catalog->count < TABLES_MAX; count++) {
        const char *row[CATALOG_COLUMNS];
        if (!csv_read_record(arena, &csv, row, COUNT_OF(row)) ||
            !text_to_integer(row[COLUMN_ID], paging->last_id + 1, INT32_MAX, &paging->last_id) ||
            !text_to_integer(row[COLUMN_TOTAL], max_i64(total, count + 1),
                             count > 0 ? total : INT32_MAX, &total) ||
            !add_table(arena, row, paging->last_id, catalog))
            return false;
    }
    bool was_due = paging->left > 0;
    paging->left = total - count;
    return count > 0 || !was_due;
}

/* SQL Server's error 208. A denied permission names the view too, but in other words. */
static bool says_view_is_absent(const char *refusal)
{
    return refusal && strstr(refusal, "Invalid object name") && strstr(refusal, LOG_STATUS_VIEW);
}

static const char *page_sql(struct arena *arena, enum view_use view, int64_t last_id)
{
    return view == VIEW_ABSENT ? text_format(arena, CATALOG_SQL, NO_VIEW_COLUMNS, "", last_id)
                               : text_format(arena, CATALOG_SQL, VIEW_COLUMNS, VIEW_JOIN, last_id);
}

/* Only the first page may find the view absent, so that all tables are read in the same way. */
static bool query_page(const struct mcp *mcp, struct arena *arena, enum view_use *view,
                       int64_t last_id, struct query_result *out, struct error *err)
{
    if (mcp_query(mcp, arena, page_sql(arena, *view, last_id), out, err))
        return true;
    if (*view != VIEW_OPTIONAL || last_id > 0 || !says_view_is_absent(out->refusal))
        return false;
    *view = VIEW_ABSENT;
    return mcp_query(mcp, arena, page_sql(arena, *view, last_id), out, err);
}

bool sql_read_catalog(const struct mcp *mcp, struct arena *arena, enum view_use *view,
                      struct sql_catalog *catalog, struct error *err)
{
    struct paging paging = {0};
    for (int page = 0; page < PAGES_MAX && catalog->count < TABLES_MAX; page++) {
        struct query_result result;
        if (!query_page(mcp, arena, view, paging.last_id, &result, err))
            return false;
        if (!read_page(arena, result.csv, &paging, catalog))
            return sql_unreadable(err);
        if (paging.left == 0) {
            sql_catalog_index(catalog);
            *view = sql_catalog_has_versions(catalog) ? VIEW_REQUIRED : *view;
            return true;
        }
    }
    return FAIL(err, ERROR_VERIFICATION_FAILED,
                "the endpoint's catalogue goes on beyond %d tables or %d queries", TABLES_MAX,
                PAGES_MAX);
}

/* `marks` is [] for a name, and two apostrophes for a literal. The closing mark is doubled. */
static const char *quote(struct arena *arena, const char *text, const char *marks)
{
    struct buffer quoted = {.arena = arena};
    buffer_add(&quoted, &marks[0], 1);
    for (const char *at = text; *at; at++) {
        buffer_add(&quoted, at, 1);
        if (*at == marks[1])
            buffer_add(&quoted, at, 1);
    }
    buffer_add(&quoted, &marks[1], 1);
    return buffer_text(&quoted);
}

static const char *quote_table(struct arena *arena, struct table_name table)
{
    return text_format(arena, "%s.%s", quote(arena, table.schema, "[]"),
                       quote(arena, table.name, "[]"));
}

bool sql_refresh_table(const struct mcp *mcp, struct arena *arena, struct table_name table,
                       struct error *err)
{
    const char *name = quote_table(arena, table);
    const char *sql = text_format(arena, REFRESH_SQL, quote(arena, name, "''"));
    struct query_result result;
    if (mcp_query(mcp, arena, sql, &result, err))
        return true;
    if (result.refusal)
        LOG(LOG_INFO, "the SQL endpoint refused to refresh a table", "table", name, "error",
            err->message);
    return result.refusal;
}

/* 2026-12-25 08:00:00.120000 */
static bool read_timestamp(struct arena *arena, const char *text, int64_t *out_us)
{
    char *standard = text_copy(arena, text);
    char *space = strchr(standard, ' ');
    if (space)
        *space = 'T';
    int64_t at_ms = 0;
    bool is_read = time_parse(standard, &at_ms);
    *out_us = at_ms * 1000;
    return is_read;
}

static bool read_test_rows(struct arena *arena, const char *rows, int64_t expected,
                           struct sql_table *const *tables)
{
    if (!sql_skip_header(arena, &rows, ROWS_COLUMNS))
        return false;
    while (csv_find_record(&rows)) {
        const char *row[ROWS_COLUMNS];
        int64_t index = 0;
        int64_t count = 0;
        if (!csv_read_record(arena, &rows, row, COUNT_OF(row)) ||
            !text_to_integer(row[COLUMN_ID], 0, COUNT_OF(test_table_names) - 1, &index) ||
            !text_to_integer(row[COLUMN_ROWS], 0, INT64_MAX, &count) || !tables[index])
            return false;
        tables[index]->has_test_rows =
            count == expected && text_equal(row[COLUMN_OLDEST], row[COLUMN_NEWEST]) &&
            read_timestamp(arena, row[COLUMN_NEWEST], &tables[index]->timestamp_us);
    }
    return true;
}

bool sql_read_test_tables(const struct mcp *mcp, struct arena *arena, const char *schema,
                          int64_t rows, struct sql_catalog *catalog, struct error *err)
{
    struct sql_table *tables[COUNT_OF(test_table_names)];
    struct texts selects = {0};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const char *name = test_table_names[i];
        tables[i] = sql_catalog_find(catalog, text_format(arena, "%s.%s", schema, name));
        if (!tables[i]) {
            name = text_lower(arena, name);
            tables[i] = sql_catalog_find(catalog, text_format(arena, "%s.%s", schema, name));
        }
        if (tables[i])
            LIST_ADD(arena, &selects,
                     text_format(arena, ROWS_SQL, i, quote_table(arena, tables[i]->parts)));
    }
    if (selects.count == 0)
        return true;
    struct query_result result;
    if (mcp_query(mcp, arena, texts_join(arena, &selects, " UNION ALL "), &result, err))
        return read_test_rows(arena, result.csv, rows, tables) || sql_unreadable(err);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (tables[i])
            tables[i]->trouble = text_copy(arena, err->message);
    return result.refusal;
}
