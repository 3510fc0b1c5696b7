/* Fabric's answers to a refresh and its polls, on both routes, as far as the verdict. */
#include "driver.h"
#include "lakesync/fabric/refresh.h"
#include "lakesync/jobs/target_next.h"

/* These read the last answer a second time, apart from the code under test. */

static bool is_harmless(const cJSON *state)
{
    const char *text = cJSON_GetStringValue(state);
    return text_equal_nocase(text, "Success") || text_equal_nocase(text, "NotRun");
}

static void assert_rows_good(const cJSON *rows, const char *first_state, const char *second_state)
{
    assert(cJSON_IsArray(rows));
    JSON_EACH(row, rows) {
        const cJSON *first = json_get(row, first_state);
        const cJSON *second = json_get(row, second_state);
        assert(!text_is_empty(json_text(row, "tableName")) && (first || second));
        assert((!first || is_harmless(first)) && (!second || is_harmless(second)));
        assert(text_is_empty(json_text(row, "error")));
        assert(text_is_empty(json_text(json_get(row, "error"), "errorCode")));
    }
}

static void assert_answer_good(const struct refresh_route *route, const struct reply *reply)
{
    cJSON *body = cJSON_Parse(reply->body);
    assert(reply_is_success(reply));
    if (route == &official_route) {
        assert_rows_good(cJSON_IsArray(body) ? body : json_get(body, "value"), "status", "status");
    } else {
        assert(text_equal(json_text(body, "progressState"), "success"));
        JSON_EACH(part, json_get(body, "operationInformation"))
            assert_rows_good(json_get(json_get(part, "progressDetail"), "tablesSyncStatus"),
                             "tableSyncState", "sqlSyncState");
    }
    cJSON_Delete(body);
}

static bool succeeds(struct arena *arena, struct target target, const struct refresh *refresh,
                     const struct report *report)
{
    struct moment moment = {clock_now_ms(&fixed_clock)};
    struct endpoint endpoint = {0};
    struct refresh_result result = {.scope = refresh->scope, .report = *report};
    target.siblings = 1;
    target.ref.name = "gold";
    target_resolve(arena, &target, &target.ref);
    do {
        result.number = endpoint_add_refresh(arena, &endpoint, refresh, report, moment.now_ms);
        target_take_result(arena, &target, &result, &endpoint, moment);
        EACH(table, &target.tables)
            table->facts.delta.head =
                (struct head){.state = FACT_UNAVAILABLE, .trouble = "it is closed"};
        struct check_policy policy = target_policy(&target, &endpoint, moment.now_ms);
        table_set_judge(arena, &target.tables, &policy);
        assert(record_unpack(arena, &table_set_shape,
                             record_pack(arena, &table_set_shape, &target.tables),
                             &(struct table_set){0}));
    } while (target_advance(arena, &target, moment.now_ms).stage != STAGE_DONE);

    const char *stored = record_pack(arena, &target_shape, &target);
    assert_utf8(stored);
    assert(record_unpack(arena, &target_shape, stored, &(struct target){0}));
    return target.status == STATUS_SUCCEEDED;
}

static void follow(struct arena *arena, const struct refresh_route *route, const char *input)
{
    struct script script = {text_copy(arena, input)};
    struct fabric fabric = {script_transport(&script), &fixed_clock, "fabric", "legacy"};
    struct refresh refresh = {.ref = {.workspace_id = "w", .sql_endpoint_id = "e"},
                              .scope.all = true};
    struct progress progress = {0};
    struct error err;
    bool is_read = route->start(&fabric, arena, &refresh, &progress, &err);
    while (is_read && !progress.is_done) {
        assert(refresh.operation.id && refresh.operation.duration_ms >= 0);
        progress = (struct progress){0};
        is_read = route->poll(&fabric, arena, &refresh, &progress, &err);
    }
    if (!is_read) {
        assert(!progress.is_done);
        assert_presentable(&err);
        return;
    }
    if (succeeds(arena, (struct target){0}, &refresh, &progress.report))
        assert_answer_good(route, &script.last);

    struct target choosy = {.ref.default_schema = "dbo"};
    LIST_ADD(arena, &choosy.spec.tables, (struct table_name){.name = "orders"});
    if (succeeds(arena, choosy, &refresh, &progress.report))
        assert(progress.report.count > 0);
}

void fuzz(struct arena *arena, char *input, size_t size)
{
    (void)size;
    follow(arena, &official_route, input);
    follow(arena, &legacy_route, input);
}
