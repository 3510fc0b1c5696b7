#include "lakesync/sql/queries.h"

#include <inttypes.h>
#include <string.h>

#include "lakesync/sql/csv.h"
#include "lakesync/tables/table_name.h"

enum { PAGES_MAX = 5, TABLES_MAX = 50 * 1000 };

/* Every row says how many rows the result should have, so a cut shows wherever it is made. */
#define CATALOGUE_SQL                                                            \
    "SELECT t.object_id AS id, s.name AS schema_name, t.name AS table_name,"     \
    " %s AS log_version, COUNT(*) OVER () AS total"                              \
    " FROM sys.tables AS t JOIN sys.schemas AS s ON s.schema_id = t.schema_id%s" \
    " WHERE t.object_id > %" PRId64 " ORDER BY t.object_id"
#define VERSION_COLUMN "COALESCE(v.log_version, -1)"
#define VERSION_JOIN                                                       \
    " LEFT JOIN (SELECT object_id, MIN(latest_log_version) AS log_version" \
    " FROM sys." LOG_STATUS_VIEW " GROUP BY object_id) AS v ON v.object_id = t.object_id"
enum { COLUMN_ID, COLUMN_SCHEMA, COLUMN_TABLE, COLUMN_VERSION, COLUMN_TOTAL, CATALOGUE_COLUMNS };

/* The cast fixes the form of the times, which the route would otherwise choose. */
#define ROWS_SQL                                                                                \
    "SELECT %zu AS id, COUNT(*) AS row_count, CAST(MIN([timestamp]) AS VARCHAR(32)) AS oldest," \
    " CAST(MAX([timestamp]) AS VARCHAR(32)) AS newest FROM %s.%s"
enum { COLUMN_ROWS = 1, COLUMN_OLDEST, COLUMN_NEWEST, ROWS_COLUMNS };

static bool unreadable(struct error *err)
{
    error_format(err, ERROR_VERIFICATION_FAILED, "the query's result is not what was asked for");
    err->fault = FAULT_PASSING;
    return false;
}

/* Leaves `*out_rows` at the first record after the header. */
static bool run(const struct mcp *mcp, struct arena *arena, const char *sql, size_t columns,
                const char **out_rows, struct error *err)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (!mcp_query(mcp, arena, sql, out_rows, err))
        return false;
    *out_rows += text_starts_with(*out_rows, byte_order_mark) ? strlen(byte_order_mark) : 0;
    const char *header[CATALOGUE_COLUMNS];
    return (csv_read_record(arena, out_rows, header, columns) && text_equal(header[0], "id")) ||
           unreadable(err);
}

struct paging {
    int64_t last_id;
    int64_t left; /* How many tables come after that one. */
};

static bool read_page(struct arena *arena, const char *rows, struct paging *paging,
                      struct sql_catalog *survey)
{
    int64_t total = 0;
    int64_t count = 0;
    for (; *rows && survey->count < TABLES_MAX; count++) {
        const char *row[CATALOGUE_COLUMNS];
        int64_t version = 0;
        if (!csv_read_record(arena, &rows, row, COUNT_OF(row)) ||
            !text_to_integer(row[COLUMN_ID], paging->last_id + 1, INT32_MAX, &paging->last_id) ||
            !text_to_integer(row[COLUMN_VERSION], -1, INT64_MAX, &version) ||
            !text_to_integer(row[COLUMN_TOTAL], max_i64(total, count + 1),
                             count > 0 ? total : INT32_MAX, &total))
            return false;
        LIST_ADD(
            arena, survey,
            (struct sql_table){text_format(arena, "%s.%s", row[COLUMN_SCHEMA], row[COLUMN_TABLE]),
                               {version >= 0, version}});
    }
    bool was_due = paging->left > 0;
    paging->left = total - count;
    return count > 0 || !was_due;
}

bool sql_read_catalog(const struct mcp *mcp, struct arena *arena, bool with_versions,
                      struct sql_catalog *survey, struct error *err)
{
    struct paging paging = {0};
    for (int page = 0; page < PAGES_MAX && survey->count < TABLES_MAX; page++) {
        const char *sql = text_format(arena, CATALOGUE_SQL, with_versions ? VERSION_COLUMN : "-1",
                                      with_versions ? VERSION_JOIN : "", paging.last_id);
        const char *rows = NULL;
        if (!run(mcp, arena, sql, CATALOGUE_COLUMNS, &rows, err))
            return false;
        if (!read_page(arena, rows, &paging, survey))
            return unreadable(err);
        if (paging.left == 0) {
            sql_catalog_index(survey);
            return true;
        }
    }
    return FAIL(err, ERROR_VERIFICATION_FAILED,
                "the endpoint's catalogue goes on beyond %d tables or %d queries", TABLES_MAX,
                PAGES_MAX);
}

static const char *quote(struct arena *arena, const char *name)
{
    struct buffer quoted = {.arena = arena};
    buffer_add_text(&quoted, "[");
    for (const char *at = name; *at; at++) {
        buffer_add(&quoted, at, 1);
        if (*at == ']')
            buffer_add(&quoted, at, 1);
    }
    buffer_add_text(&quoted, "]");
    return buffer_text(&quoted);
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
    while (*rows) {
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
                          int64_t rows, struct sql_catalog *survey, struct error *err)
{
    struct sql_table *tables[COUNT_OF(test_table_names)];
    struct texts selects = {0};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const char *name = test_table_names[i];
        tables[i] = sql_catalog_find(survey, text_format(arena, "%s.%s", schema, name));
        if (!tables[i]) {
            name = text_lower(arena, name);
            tables[i] = sql_catalog_find(survey, text_format(arena, "%s.%s", schema, name));
        }
        if (tables[i])
            LIST_ADD(arena, &selects,
                     text_format(arena, ROWS_SQL, i, quote(arena, schema), quote(arena, name)));
    }
    if (selects.count == 0)
        return true;
    const char *found = NULL;
    if (run(mcp, arena, texts_join(arena, &selects, " UNION ALL "), ROWS_COLUMNS, &found, err))
        return read_test_rows(arena, found, rows, tables) || unreadable(err);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (tables[i])
            tables[i]->trouble = text_copy(arena, err->message);
    return mcp_is_query_error(err);
}
