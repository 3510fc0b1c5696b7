/* The undocumented lhdatamarts route: a command starts a batch, which is polled for its tables. */
#include "lakesync/fabric/refresh.h"

/* This route suggests no interval of its own. */
#define RETRY_AFTER_MS (5 * SECOND_MS)

/* A table has two states, and the worse one counts. */
static const char *worse_state(const char *a, const char *b)
{
    static const char *const harmless[] = {"NotRun", "Success", NULL};
    if (!a || !b)
        return a ? a : b;
    int rank_a = text_index(harmless, a);
    int rank_b = text_index(harmless, b);
    if (rank_a < 0 || rank_b < 0)
        return rank_a < 0 ? a : b;
    return rank_a > rank_b ? a : b;
}

static bool add_row(struct arena *arena, const cJSON *row, struct report *report)
{
    const cJSON *states[] = {json_get(row, "tableSyncState"), json_get(row, "sqlSyncState")};
    for (size_t i = 0; i < COUNT_OF(states); i++)
        if (states[i] && !cJSON_IsString(states[i]))
            return false;
    const char *status =
        worse_state(cJSON_GetStringValue(states[0]), cJSON_GetStringValue(states[1]));
    return refresh_add_row(arena, report, json_text(row, "tableName"), NULL, status,
                           json_text(row, "lastSuccessfulUpdate"), json_get(row, "error"));
}

static bool read_report(struct arena *arena, const struct answer *answer, struct progress *out,
                        struct error *err)
{
    const cJSON *parts = json_get(answer->body, "operationInformation");
    if (!cJSON_IsArray(parts) || !json_first(parts))
        return fabric_unreadable(answer, "has no table results", err);
    JSON_EACH(part, parts) {
        cJSON *rows = json_get(json_get(part, "progressDetail"), "tablesSyncStatus");
        if (!cJSON_IsArray(rows))
            return fabric_unreadable(answer, "has a part without table results", err);
        JSON_EACH(row, rows)
            if (!add_row(arena, row, &out->report))
                return fabric_unreadable(answer, "has a table result without a name or state", err);
        refresh_drop_rows(rows);
    }
    report_index(&out->report);
    out->is_done = true;
    return true;
}

static bool read_batch(struct arena *arena, const struct answer *answer,
                       struct operation *operation, struct progress *out, struct error *err)
{
    const char *state = json_text(answer->body, "progressState");
    out->request_id = answer->request_id;
    if (!state)
        return fabric_unreadable(answer, "has no batch state", err);
    if (text_equal(state, "failure")) {
        out->has_ended = true;
        return fabric_operation_failed(arena, answer, answer->body, err);
    }
    if (text_equal(state, "success")) {
        operation->duration_ms = refresh_span_ms(json_text(answer->body, "startTimeStamp"),
                                                 json_text(answer->body, "endTimeStamp"));
        return read_report(arena, answer, out, err);
    }
    if (!text_equal(state, "inProgress"))
        out->odd_state = state;
    return operation->id || fabric_unreadable(answer, "names no batch", err);
}

static const char *endpoint_url(const struct fabric *fabric, struct arena *arena,
                                const struct refresh *refresh)
{
    return text_format(arena, "%s/v1.0/myorg/lhdatamarts/%s", fabric->legacy_url,
                       refresh->ref.sql_endpoint_id);
}

static bool start(const struct fabric *fabric, struct arena *arena, struct refresh *refresh,
                  struct progress *out, struct error *err)
{
    /* Only a job that was accepted before the setting changed can ask for this. */
    if (refresh->scope.recreate)
        return FAIL(err, ERROR_REFRESH_FAILED, "the legacy route cannot recreate tables");
    cJSON *body = json_object(arena);
    json_add_text(json_append_object(cJSON_AddArrayToObject(body, "commands")), "$type",
                  "MetadataRefreshExternalCommand");
    struct call call = refresh_post(arena, endpoint_url(fabric, arena, refresh), body);
    struct answer answer;
    if (!fabric_call(fabric, arena, &call, OCCASION_START, &answer, err))
        return false;
    const char *id = json_text(answer.body, "batchId");
    refresh->operation.id = text_is_plain(id, "-_@") ? text_clip(arena, id, 200) : NULL;
    refresh->operation.retry_after_ms = RETRY_AFTER_MS;
    /* A batch that succeeded at once may show its tables only when it is polled. */
    if (refresh->operation.id && text_equal(json_text(answer.body, "progressState"), "success") &&
        !json_first(json_get(answer.body, "operationInformation"))) {
        out->request_id = answer.request_id;
        return true;
    }
    return read_batch(arena, &answer, &refresh->operation, out, err);
}

static bool poll(const struct fabric *fabric, struct arena *arena, struct refresh *refresh,
                 struct progress *out, struct error *err)
{
    const char *url = text_format(arena, "%s/batches/%s", endpoint_url(fabric, arena, refresh),
                                  refresh->operation.id);
    struct answer answer;
    return fabric_call(fabric, arena, &(struct call){.method = "GET", .url = url}, OCCASION_POLL,
                       &answer, err) &&
           read_batch(arena, &answer, &refresh->operation, out, err);
}

const struct refresh_route legacy_route = {start, poll};
