#include "sql_replies.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fabric_replies.h"
#include "lakesync/base/text.h"

#define LOG_VIEW "sys.dm_db_external_tables_log_status"

static void add_error(cJSON *result, const char *message)
{
    cJSON *block = json_append_object(cJSON_AddArrayToObject(result, "content"));
    json_add_text(block, "type", "text");
    json_add_text(block, "text", message);
    cJSON_AddTrueToObject(result, "isError");
}

static void add_csv(cJSON *result, const char *csv)
{
    cJSON *block = json_append_object(cJSON_AddArrayToObject(result, "content"));
    json_add_text(block, "type", "resource");
    cJSON *resource = cJSON_AddObjectToObject(block, "resource");
    json_add_text(resource, "mimeType", "text/csv");
    json_add_text(resource, "text", csv);
}

static const char *list_tables(struct exchange *exchange, bool reads_view)
{
    const struct virtual_table *tables = exchange->lakehouse->tables;
    int total = 0;
    for (size_t t = 0; t < TABLE_COUNT; t++)
        total += virtual_table_is_listed(&tables[t]);
    struct buffer csv = {.arena = exchange->arena};
    buffer_add_text(&csv, "id,schema_name,table_name,log_version,blocked,total\r\n");
    for (size_t t = 0; t < TABLE_COUNT; t++) {
        if (!virtual_table_is_listed(&tables[t]))
            continue;
        bool is_in_view = reads_view && tables[t].has_new_engine;
        bool is_blocked = is_in_view && tables[t].is_blocked;
        exchange->listed_tables |= 1U << t;
        exchange->versioned_tables |= (unsigned)(is_in_view && !is_blocked) << t;
        exchange->versions[t] = is_in_view ? tables[t].served_version : VERSION_NONE;
        buffer_format(&csv, "%zu,dbo,t%zu,%" PRId64 ",%d,%d\r\n", t + 1, t,
                      virtual_table_delta_version(&tables[t], exchange->versions[t]), is_blocked,
                      total);
    }
    return buffer_text(&csv);
}

/* A table's one column is named after the commit that set it. The query lists object ids. */
static const char *list_columns(struct exchange *exchange, const char *sql)
{
    const char *list = strstr(sql, " IN (") + strlen(" IN (");
    struct texts ids =
        text_split(exchange->arena, arena_copy(exchange->arena, list, strcspn(list, ")")), ',');
    struct buffer csv = {.arena = exchange->arena};
    buffer_add_text(&csv, "id,column_count,names,total\r\n");
    EACH(id, &ids) {
        const struct virtual_table *table = &exchange->lakehouse->tables[strtol(*id, NULL, 10) - 1];
        buffer_format(&csv, "%s,1,[c%" PRId64 "],%zu\r\n", *id,
                      virtual_table_last_schema(table, table->served_version), ids.count);
    }
    return buffer_text(&csv);
}

/* The query names a table as [dbo].[t0]. The procedure gives no rows, whether it works or not. */
static void refresh_table(struct exchange *exchange, const char *sql, cJSON *result)
{
    for (size_t t = 0; t < TABLE_COUNT; t++)
        if (strstr(sql, text_format(exchange->arena, "[t%zu]", t)))
            virtual_table_load_data(&exchange->lakehouse->tables[t]);
    cJSON_AddArrayToObject(result, "content");
}

static void run_query(const struct tenant *tenant, struct exchange *exchange, const char *sql,
                      cJSON *result)
{
    struct world *world = tenant->world;
    struct lakehouse *lakehouse = exchange->lakehouse;
    tenant_settle(tenant, lakehouse);
    exchange->queried_at_ms = world->now_ms;
    if (lakehouse->failing_queries > 0) {
        lakehouse->failing_queries--;
        world_note(world, SAW_QUERY_ERROR, "l%zu", lakehouse->index);
        add_error(result, "The workspace is being activated.");
    } else if (strstr(sql, LOG_VIEW) && lakehouse->lacks_log_view) {
        add_error(result, "Invalid object name '" LOG_VIEW "'.");
    } else if (strstr(sql, PROCEDURE)) {
        world_note(world, SAW_PROCEDURE, "l%zu: %s", lakehouse->index, sql);
        refresh_table(exchange, sql, result);
    } else if (strstr(sql, "sys.columns")) {
        add_csv(result, list_columns(exchange, sql));
    } else if (strstr(sql, "sys.tables")) {
        const char *csv = list_tables(exchange, strstr(sql, LOG_VIEW));
        world_note(world, SAW_QUERY, "l%zu: %s", lakehouse->index, csv);
        add_csv(result, csv);
    } else {
        world_fail(world, "the endpoint does not know the query %s", sql);
    }
}

void answer_mcp(const struct tenant *tenant, struct exchange *exchange)
{
    struct error ignored;
    const struct call *call = exchange->call;
    const cJSON *request = json_parse(exchange->arena, call->body, call->body_size, &ignored);
    const char *method = json_text(request, "method");
    if (!json_get(request, "id")) {
        exchange->reply = (struct reply){.status = 202, .body = ""};
        return;
    }
    cJSON *response = json_object(exchange->arena);
    json_add_text(response, "jsonrpc", "2.0");
    json_add_text(response, "id", json_text(request, "id"));
    cJSON *result = cJSON_AddObjectToObject(response, "result");
    if (text_equal(method, "initialize"))
        json_add_text(result, "protocolVersion", "2025-06-18");
    else if (text_equal(method, "tools/list"))
        json_add_text(json_append_object(cJSON_AddArrayToObject(result, "tools")), "name",
                      "execute_query");
    else
        run_query(tenant, exchange,
                  json_text(json_get(json_get(request, "params"), "arguments"), "query"), result);
    answer_json(exchange, 200, response);
}
