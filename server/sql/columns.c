/* Reading sys.columns. Each table is one row of the result, so that few queries serve many tables.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "lakesync/sql/csv.h"
#include "lakesync/sql/queries.h"

enum { TABLES_PER_QUERY_MAX = 5000, QUERIES_MAX = 15 };

/* The two counts show a cut, whether it is made in a cell or between rows. */
#define COLUMNS_SQL                                                                               \
    "SELECT object_id AS id, COUNT(*) AS column_count,"                                           \
    " STRING_AGG(CAST(QUOTENAME(name) AS NVARCHAR(MAX)), '') AS names, COUNT(*) OVER () AS total" \
    " FROM sys.columns WHERE object_id IN (%s) GROUP BY object_id ORDER BY object_id"
enum { COLUMN_ID, COLUMN_COUNT, COLUMN_NAMES, COLUMN_TOTAL, RESULT_COLUMNS };

/* By object id. Those before `next` have their columns. */
struct wanted_tables {
    LIST_OF(struct sql_table *);
    size_t next;
};

static bool lacks_columns(const struct sql_table *table, struct name_index names)
{
    return !table->has_columns && name_index_any_case(names, table->parts.name).count > 0;
}

bool sql_catalog_has_columns(const struct sql_catalog *catalog, struct name_index names)
{
    EACH(table, catalog)
        if (lacks_columns(table, names))
            return false;
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    int64_t a = (*(struct sql_table *const *)left)->object_id;
    int64_t b = (*(struct sql_table *const *)right)->object_id;
    return (a > b) - (a < b);
}

static bool read_names(struct arena *arena, const char *const *row, struct texts *out)
{
    int64_t count = 0;
    for (const char *at = row[COLUMN_NAMES]; *at;) {
        const char *name = *at == '[' ? table_name_read_part(arena, &at) : NULL;
        if (!name)
            return false;
        LIST_ADD(arena, out, name);
    }
    return text_to_integer(row[COLUMN_COUNT], (int64_t)out->count, (int64_t)out->count, &count);
}

/* The query asked for the tables up to `end`. One that gets no row has no column that we may see.
 */
static bool read_result(struct arena *arena, const char *csv, struct wanted_tables *wanted,
                        size_t end)
{
    int64_t rows = 0;
    int64_t total = 0;
    if (!sql_skip_header(arena, &csv, RESULT_COLUMNS))
        return false;
    for (; csv_find_record(&csv); rows++) {
        const char *row[RESULT_COLUMNS];
        int64_t id = 0;
        if (!csv_read_record(arena, &csv, row, COUNT_OF(row)) ||
            !text_to_integer(row[COLUMN_ID], 1, INT32_MAX, &id) ||
            !text_to_integer(row[COLUMN_TOTAL], rows + 1, INT32_MAX, &total))
            return false;
        while (wanted->next < end && wanted->items[wanted->next]->object_id < id)
            wanted->next++;
        if (wanted->next == end || wanted->items[wanted->next]->object_id != id ||
            !read_names(arena, row, &wanted->items[wanted->next++]->columns))
            return false;
    }
    wanted->next = rows == total ? end : wanted->next;
    return true;
}

static bool query_some(const struct mcp *mcp, struct arena *arena, struct wanted_tables *wanted,
                       struct error *err)
{
    struct buffer ids = {.arena = arena};
    size_t end = wanted->next;
    for (; end < wanted->count && end - wanted->next < TABLES_PER_QUERY_MAX; end++)
        buffer_format(&ids, "%s%" PRId64, ids.size > 0 ? "," : "", wanted->items[end]->object_id);
    struct query_result result;
    return mcp_query(mcp, arena, text_format(arena, COLUMNS_SQL, ids.data), &result, err) &&
           (read_result(arena, result.csv, wanted, end) || sql_unreadable(err));
}

bool sql_read_columns(const struct mcp *mcp, struct arena *arena, struct name_index names,
                      struct sql_catalog *catalog, struct error *err)
{
    struct wanted_tables wanted = {0};
    EACH(table, catalog)
        if (lacks_columns(table, names))
            LIST_ADD(arena, &wanted, table);
    if (wanted.count > 1)
        qsort(wanted.items, wanted.count, sizeof(struct sql_table *), compare_ids);
    for (int queries = 0; wanted.next < wanted.count; queries++) {
        if (queries == QUERIES_MAX)
            return FAIL(err, ERROR_VERIFICATION_FAILED,
                        "the endpoint's columns go on beyond %d queries", QUERIES_MAX);
        if (!query_some(mcp, arena, &wanted, err))
            return false;
    }
    EACH(table, &wanted)
        (*table)->has_columns = true;
    return true;
}
