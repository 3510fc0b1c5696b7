#include "lakesync/refresh/endpoint.h"

#include "lakesync/tables/remembered.h"

static const struct field fields[] = {
    {"ref", FIELD_INLINE, offsetof(struct endpoint, ref), &endpoint_ref_shape},
    FIELD("tenant_id", struct endpoint, tenant),
    {"recent_refreshes", FIELD_LIST, offsetof(struct endpoint, runs), &past_run_shape},
    FIELD("_newest_refresh", struct endpoint, newest_refresh),
    FIELD("_unseen_refresh_at", struct endpoint, lost_refresh),
};
const struct shape endpoint_shape = SHAPE(struct endpoint, fields);

int64_t endpoint_add_refresh(struct arena *arena, struct endpoint *endpoint,
                             const struct refresh *refresh, const struct report *report,
                             int64_t now_ms)
{
    endpoint->tenant = refresh->tenant;
    if (!endpoint->ref.item_id || endpoint_has_item(&refresh->ref))
        endpoint->ref = refresh->ref;
    /* Starting from the time keeps the numbers rising even if the endpoint has been forgotten. */
    endpoint->newest_refresh =
        max_i64(max_i64(endpoint->newest_refresh, endpoint->lost_refresh) + 1, now_ms);
    int64_t duration_ms = refresh->operation.duration_ms > 0 ? refresh->operation.duration_ms
                                                             : now_ms - refresh->sent_at_ms;
    if (report)
        past_runs_add(arena, &endpoint->runs, &refresh->scope, report, duration_ms);
    else
        endpoint->lost_refresh = endpoint->newest_refresh;
    return endpoint->newest_refresh;
}

struct history_changes endpoint_take_report(struct arena *arena, const struct endpoint *endpoint,
                                            const struct table_histories *histories,
                                            const struct scope *scope, const struct report *report,
                                            int64_t now_ms)
{
    struct check_policy policy = {.newest_refresh = endpoint->newest_refresh,
                                  .lost_refresh = endpoint->lost_refresh,
                                  .now_ms = now_ms};
    /* Only these rows can change a history, and a report may have a hundred thousand others. */
    struct report rows = {0};
    EACH(row, report)
        if (row->state == ROW_FAILURE || policy.lost_refresh != 0 || histories->count > 0)
            LIST_ADD(arena, &rows, *row);
    struct table_set tables = {.layout = endpoint_layout(&endpoint->ref)};
    struct reported_refresh refresh = {endpoint->newest_refresh, scope, &rows, &endpoint->runs};
    table_set_take_report(arena, &tables, &refresh, TABLES_OPEN);
    table_set_take_histories(arena, &tables, histories, scope->all ? refresh.number : 0);
    table_set_judge(arena, &tables, &policy);
    EACH(table, &tables) /* Only a job can change that. */
        table->facts.is_ignored = table->facts.history->is_ignored;
    return table_set_history_changes(arena, &tables, &policy);
}

void endpoint_forget_refreshes(struct endpoint *endpoint, int64_t now_ms)
{
    endpoint->runs = (struct past_runs){0};
    endpoint->newest_refresh = max_i64(endpoint->newest_refresh, now_ms - 1);
    endpoint->lost_refresh = endpoint->newest_refresh;
}

struct problem endpoint_error(struct arena *arena, const struct endpoint *endpoint,
                              const struct table_histories *failing)
{
    if (endpoint->health.state != HEALTH_FAILING)
        return endpoint->health.watch.problem;
    if (endpoint->health.fault.code)
        return endpoint->health.fault;
    if (endpoint->failing_tables == 0)
        return endpoint->health.watch.problem;
    return remembered_failures(arena, failing, endpoint->failing_tables);
}
