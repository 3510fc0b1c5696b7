/* refreshMetadata: the rows at once, or 202, an operation to poll, and its result. */
#include <assert.h>
#include <string.h>

#include "lakesync/base/id.h"
#include "lakesync/fabric/refresh.h"

#define USUAL_RETRY_AFTER_MS (20 * SECOND_MS)

static cJSON *table_names_in(cJSON *tables, const char *schema)
{
    JSON_EACH(entry, tables)
        if (text_equal(json_text(entry, "schema"), schema))
            return json_get(entry, "tableNames");
    cJSON *entry = json_append_object(tables);
    json_add_text(entry, "schema", schema);
    return cJSON_AddArrayToObject(entry, "tableNames");
}

static const cJSON *make_body(struct arena *arena, const struct refresh *refresh)
{
    cJSON *body = json_object(arena);
    cJSON *timeout = cJSON_AddObjectToObject(body, "timeout");
    json_add_text(timeout, "timeUnit", "Minutes");
    json_add_integer(timeout, "value", (refresh->timeout_ms + MINUTE_MS - 1) / MINUTE_MS);
    if (refresh->scope.recreate)
        cJSON_AddTrueToObject(body, "recreateTables");
    if (refresh->scope.all)
        return body;
    assert(refresh->scope.tables.count > 0); /* To Fabric, an empty list means every table. */
    cJSON *tables = cJSON_AddArrayToObject(body, "tables");
    EACH(table, &refresh->scope.tables)
        cJSON_AddItemToArray(table_names_in(tables, table->schema),
                             cJSON_CreateString(table->name));
    return body;
}

static bool read_report(struct arena *arena, const struct answer *answer, struct progress *out,
                        struct error *err)
{
    /* The preview of this route gave the list bare. */
    cJSON *rows = cJSON_IsArray(answer->body) ? answer->body : json_get(answer->body, "value");
    if (!cJSON_IsArray(rows))
        return fabric_unreadable(answer, "is not a list of table results", err);
    if (!text_is_empty(json_text(answer->body, "continuationToken")))
        return fabric_unreadable(answer, "is only a page of the table results", err);
    JSON_EACH(row, rows)
        if (!refresh_add_row(arena, &out->report, json_text(row, "tableName"),
                             json_text(row, "syncArchitectureVersion"), json_text(row, "status"),
                             json_text(row, "lastSuccessfulSyncDateTime"), json_get(row, "error")))
            return fabric_unreadable(answer, "has a table result without a name or status", err);
    refresh_drop_rows(rows);
    report_index(&out->report);
    out->is_done = true;
    return true;
}

/* Location points at another host, so at most the id is taken from it. */
static const char *read_operation_id(struct arena *arena, const struct headers *headers)
{
    const char *last_segment = strrchr(text_or(headers_get(headers, "Location"), ""), '/');
    return guid_normalize(arena, text_or(headers_get(headers, "x-ms-operation-id"),
                                         last_segment ? last_segment + 1 : NULL));
}

static void note_retry_after(struct operation *operation, const struct reply *reply)
{
    operation->retry_after_ms = reply->retry_after_ms > 0
                                    ? min_i64(reply->retry_after_ms, MINUTE_MS)
                                    : USUAL_RETRY_AFTER_MS;
}

static bool start(const struct fabric *fabric, struct arena *arena, struct refresh *refresh,
                  struct progress *out, struct error *err)
{
    const char *url =
        text_format(arena, "%s/v1/workspaces/%s/sqlEndpoints/%s/refreshMetadata", fabric->url,
                    refresh->ref.workspace_id, refresh->ref.sql_endpoint_id);
    struct call call = refresh_post(arena, url, make_body(arena, refresh));
    struct answer answer;
    if (!fabric_call(fabric, arena, &call, OCCASION_START, &answer, err))
        return false;
    out->request_id = answer.request_id;
    if (answer.reply.status != 202)
        return read_report(arena, &answer, out, err);
    refresh->operation.id = read_operation_id(arena, &answer.reply.headers);
    note_retry_after(&refresh->operation, &answer.reply);
    return refresh->operation.id || fabric_unreadable(&answer, "names no operation", err);
}

static bool poll(const struct fabric *fabric, struct arena *arena, struct refresh *refresh,
                 struct progress *out, struct error *err)
{
    struct operation *operation = &refresh->operation;
    const char *url = text_format(arena, "%s/v1/operations/%s%s", fabric->url, operation->id,
                                  operation->has_succeeded ? "/result" : "");
    struct answer answer;
    if (!fabric_call(fabric, arena, &(struct call){.method = "GET", .url = url}, OCCASION_POLL,
                     &answer, err))
        return false;
    out->request_id = answer.request_id;
    if (operation->has_succeeded)
        return read_report(arena, &answer, out, err);
    const char *state = json_text(answer.body, "status");
    if (!state)
        return fabric_unreadable(&answer, "has no operation status", err);
    if (text_equal(state, "Failed")) {
        out->has_ended = true;
        return fabric_operation_failed(arena, &answer, json_get(answer.body, "error"), err);
    }
    operation->has_succeeded = text_equal(state, "Succeeded");
    if (operation->has_succeeded)
        operation->duration_ms = refresh_span_ms(json_text(answer.body, "createdTimeUtc"),
                                                 json_text(answer.body, "lastUpdatedTimeUtc"));
    else if (!text_equal(state, "Running") && !text_equal(state, "NotStarted"))
        out->odd_state = state;
    note_retry_after(operation, &answer.reply);
    return true;
}

const struct refresh_route official_route = {start, poll};
