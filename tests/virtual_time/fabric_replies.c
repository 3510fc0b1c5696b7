#include "fabric_replies.h"

#include "lakesync/base/json.h"
#include "lakesync/base/text.h"

#define POLL_AFTER_MS (20 * SECOND_MS)

static const struct {
    const char *status;
    const char *code;
} results[] = {
    [RESULT_SUCCESS] = {"Success"},
    [RESULT_NOT_RUN] = {"NotRun"},
    [RESULT_FAILURE] = {"Failure", "UnsupportedColumnType"},
    [RESULT_NOT_FOUND] = {"Failure", "DeltaTableNotFound"},
};

/* What the two routes call the same things. */
struct report_format {
    enum counter counter;
    const char *status;
    const char *synced_at;
    const char *code;
};

static const struct report_format official = {SAW_OFFICIAL_REPORT, "status",
                                              "lastSuccessfulSyncDateTime", "errorCode"};
static const struct report_format legacy = {SAW_LEGACY_REPORT, "sqlSyncState",
                                            "lastSuccessfulUpdate", "code"};

void answer_json(struct exchange *exchange, int status, const cJSON *body)
{
    exchange->reply.status = status;
    exchange->reply.body = json_print(exchange->arena, body);
}

void answer_add_header(struct exchange *exchange, const char *name, const char *value)
{
    LIST_ADD(exchange->arena, &exchange->reply.headers, (struct header){name, value});
}

void answer_error(struct exchange *exchange, int status, const char *code)
{
    cJSON *body = json_object(exchange->arena);
    if (exchange->route == ROUTE_COMMAND || exchange->route == ROUTE_BATCH)
        json_add_text(cJSON_AddObjectToObject(body, "error"), legacy.code, code);
    else
        json_add_text(body, official.code, code);
    if (exchange->bucket == QUOTA_ONELAKE)
        answer_add_header(exchange, "x-ms-error-code", code);
    answer_json(exchange, status, body);
}

void answer_not_retriable(struct exchange *exchange)
{
    cJSON *body = json_object(exchange->arena);
    json_add_text(body, official.code, "InternalServerError");
    cJSON_AddFalseToObject(body, "isRetriable");
    answer_json(exchange, 500, body);
}

void answer_workspaces(const struct tenant *tenant, struct exchange *exchange)
{
    cJSON *body = json_object(exchange->arena);
    cJSON *list = cJSON_AddArrayToObject(body, "value");
    for (size_t i = 0; i < tenant->workspace_count; i++) {
        cJSON *workspace = json_append_object(list);
        json_add_text(workspace, "id", tenant_id(exchange->arena, ID_WORKSPACE, i));
        json_add_text(workspace, "displayName", text_format(exchange->arena, "w%zu", i));
    }
    answer_json(exchange, 200, body);
}

static cJSON *describe(struct arena *arena, cJSON *item, const struct lakehouse *lakehouse)
{
    json_add_text(item, "id", tenant_id(arena, ID_LAKEHOUSE, lakehouse->index));
    json_add_text(item, "type", "Lakehouse");
    json_add_text(item, "displayName", text_format(arena, "l%zu", lakehouse->index));
    cJSON *properties = cJSON_AddObjectToObject(item, "properties");
    if (lakehouse->has_schemas)
        json_add_text(properties, "defaultSchema", "dbo");
    cJSON *endpoint = cJSON_AddObjectToObject(properties, "sqlEndpointProperties");
    json_add_text(endpoint, "id", tenant_id(arena, ID_ENDPOINT, lakehouse->index));
    json_add_text(endpoint, "provisioningStatus", "Success");
    return item;
}

void answer_lakehouses(const struct tenant *tenant, struct exchange *exchange)
{
    cJSON *body = json_object(exchange->arena);
    cJSON *list = cJSON_AddArrayToObject(body, "value");
    EACH(lakehouse, &tenant->lakehouses)
        if (lakehouse->workspace == exchange->workspace)
            describe(exchange->arena, json_append_object(list), lakehouse);
    answer_json(exchange, 200, body);
}

void answer_lakehouse(const struct tenant *tenant, struct exchange *exchange)
{
    struct arena *arena = exchange->arena;
    answer_json(exchange, 200, describe(arena, json_object(arena), exchange->lakehouse));
}

void answer_endpoints(const struct tenant *tenant, struct exchange *exchange)
{
    cJSON *body = json_object(exchange->arena);
    cJSON *list = cJSON_AddArrayToObject(body, "value");
    EACH(lakehouse, &tenant->lakehouses) {
        if (lakehouse->workspace != exchange->workspace)
            continue;
        cJSON *item = json_append_object(list);
        json_add_text(item, "id", tenant_id(exchange->arena, ID_ENDPOINT, lakehouse->index));
        json_add_text(item, "type", "SQLEndpoint");
        json_add_text(item, "displayName", text_format(exchange->arena, "l%zu", lakehouse->index));
    }
    answer_json(exchange, 200, body);
}

static bool has_ended(const struct tenant *tenant, const struct refresh_run *run)
{
    return run->ends_at_ms <= tenant->world->now_ms;
}

static void add_rows(const struct tenant *tenant, struct exchange *exchange, cJSON *list,
                     const struct report_format *format)
{
    struct refresh_run *run = exchange->run;
    const char *schema = run->lakehouse->has_schemas ? "dbo." : "";
    struct buffer summary = {.arena = exchange->arena};
    for (size_t t = 0; t < run->lakehouse->table_count; t++) {
        enum result result = run->rows[t].result;
        if (result == RESULT_NONE)
            continue;
        cJSON *row = json_append_object(list);
        json_add_text(row, "tableName", text_format(exchange->arena, "%st%zu", schema, t));
        json_add_text(row, format->status, results[result].status);
        json_add_time(row, format->synced_at, run->rows[t].synced_at_ms);
        if (format == &official)
            json_add_text(row, "syncArchitectureVersion",
                          run->lakehouse->tables[t].has_new_engine ? "V2" : "V1");
        if (results[result].code)
            json_add_text(cJSON_AddObjectToObject(row, "error"), format->code,
                          results[result].code);
        buffer_format(&summary, " t%zu@%d %s", t, (int)run->rows[t].version,
                      results[result].status);
    }
    world_note(tenant->world, format->counter, "run %zu:%s", run->index, buffer_text(&summary));
    exchange->has_rows = true;
    if (run->reported_at_ms == 0)
        run->reported_at_ms = tenant->world->now_ms;
}

void answer_result(const struct tenant *tenant, struct exchange *exchange)
{
    if (!has_ended(tenant, exchange->run) || exchange->run->failure) {
        answer_error(exchange, 400, "OperationNotSucceeded");
        return;
    }
    cJSON *body = json_object(exchange->arena);
    add_rows(tenant, exchange, cJSON_AddArrayToObject(body, "value"), &official);
    answer_json(exchange, 200, body);
}

void answer_refresh(const struct tenant *tenant, struct exchange *exchange)
{
    const struct refresh_run *run = exchange->run;
    if (has_ended(tenant, run) && !run->failure) {
        answer_result(tenant, exchange);
        return;
    }
    exchange->reply =
        (struct reply){.status = 202, .body = "null", .retry_after_ms = POLL_AFTER_MS};
    answer_add_header(exchange, "x-ms-operation-id",
                      tenant_id(exchange->arena, ID_RUN, run->index));
}

void answer_operation(const struct tenant *tenant, struct exchange *exchange)
{
    const struct refresh_run *run = exchange->run;
    bool is_over = has_ended(tenant, run);
    const char *ending = run->failure ? "Failed" : "Succeeded";
    cJSON *body = json_object(exchange->arena);
    json_add_text(body, "status", is_over ? ending : "Running");
    json_add_time(body, "createdTimeUtc", run->began_at_ms);
    json_add_time(body, "lastUpdatedTimeUtc", is_over ? run->ends_at_ms : run->began_at_ms);
    if (is_over && run->failure)
        json_add_text(cJSON_AddObjectToObject(body, "error"), official.code, run->failure);
    exchange->reply.retry_after_ms = is_over ? 0 : POLL_AFTER_MS;
    answer_json(exchange, 200, body);
}

void answer_batch(const struct tenant *tenant, struct exchange *exchange)
{
    const struct refresh_run *run = exchange->run;
    cJSON *body = json_object(exchange->arena);
    json_add_text(body, "batchId", tenant_id(exchange->arena, ID_RUN, run->index));
    json_add_time(body, "startTimeStamp", run->began_at_ms);
    if (!has_ended(tenant, run)) {
        json_add_text(body, "progressState", "inProgress");
    } else if (run->failure) {
        json_add_text(body, "progressState", "failure");
        json_add_text(cJSON_AddObjectToObject(body, "exceptionData"), legacy.code, run->failure);
    } else {
        json_add_text(body, "progressState", "success");
        json_add_time(body, "endTimeStamp", run->ends_at_ms);
        cJSON *part = json_append_object(cJSON_AddArrayToObject(body, "operationInformation"));
        cJSON *detail = cJSON_AddObjectToObject(part, "progressDetail");
        add_rows(tenant, exchange, cJSON_AddArrayToObject(detail, "tablesSyncStatus"), &legacy);
    }
    answer_json(exchange, 200, body);
}
