#include "lakesync/store/health.h"

#include "lakesync/jobs/target_health.h"
#include "lakesync/store/damage.h"
#include "lakesync/store/hours.h"
#include "lakesync/store/job_search.h"
#include "lakesync/store/query.h"
#include "lakesync/store/tasks.h"

static struct rows read_health(struct tx *tx, const char *key)
{
    return QUERY_KEYED(tx, "endpoints",
                       "SELECT health_state, failing_tables FROM endpoints WHERE id = $1",
                       sql_text(key));
}

void health_schedule_look_up(struct tx *tx, const char *key, int64_t due_at_ms)
{
    task_schedule(tx, task_id_for(tx->arena, TASK_LOOK_UP, key), TASK_LOOK_UP, due_at_ms);
}

static void apply(struct tx *tx, const char *key, struct rows rows,
                  const struct health_event *event)
{
    struct health old =
        rows.count > 0 ? health_unpack(tx, key, rows.items[0][0]) : (struct health){0};
    int64_t failing_tables = rows.count > 0 ? cell_integer(rows.items[0][1]) : 0;
    struct health next = health_next(old, event, failing_tables, tx->now_ms);
    endpoint_save_health(tx, key, &next);
    if (next.state == HEALTH_FAILING && old.state != HEALTH_FAILING)
        health_schedule_look_up(tx, key, tx->now_ms + LOOK_UP_EVERY_MS);
}

void health_record(struct tx *tx, const char *key, const struct health_event *event)
{
    struct rows rows = read_health(tx, key);
    if (rows.count > 0)
        apply(tx, key, rows, event);
}

static void record_at_endpoint(struct tx *tx, const struct target *target,
                               const struct health_event *event)
{
    const char *key = endpoint_key(tx->arena, target->tenant, &target->ref);
    struct rows rows = read_health(tx, key);
    if (event->job_id) {
        if (rows.count == 0)
            endpoint_insert_if_absent(tx, &(struct endpoint){target->tenant, target->ref});
        endpoint_save_names(tx, key, &target->ref);
        /* A new endpoint may have taken the name of one that was deleted. */
        if (rows.count == 0 || !rows.items[0][0])
            health_hasten_look_ups(tx, target->ref.workspace_id, target->ref.name);
    }
    /* Even a target that says nothing may leave behind a report that it had no time to take in. */
    if (event->job_id || rows.count > 0)
        apply(tx, key, rows, event);
    if (event->job_id)
        hours_add(tx, key, (struct hour){.syncs = 1, .failures = !event->is_success});
    if (target_suggests_removal(target))
        health_schedule_look_up(tx, key, tx->now_ms);
}

static void record_by_names(struct tx *tx, const struct target *target,
                            const struct health_event *event)
{
    struct texts keys = endpoints_named_by(tx, target);
    EACH(key, &keys) {
        struct arena *outer = tx_begin_scratch(tx);
        struct endpoint endpoint = endpoint_load(tx, *key);
        bool is_allowed =
            workspace_is_allowed(&target->allowed_workspaces, endpoint.ref.workspace_id);
        if (is_allowed && event->job_id) {
            health_record(tx, *key, event);
            hours_add(tx, *key, (struct hour){.syncs = 1, .failures = 1});
            job_index_endpoint(tx, target->job_id, &endpoint.ref);
        }
        if (is_allowed && target_suggests_removal(target))
            health_schedule_look_up(tx, *key, tx->now_ms);
        tx_end_scratch(tx, outer);
    }
}

void health_record_target(struct tx *tx, const struct target *target, int64_t ended_at_ms)
{
    struct health_event event = target_health_event(target);
    event.at_ms = ended_at_ms;
    if (target->ref.sql_endpoint_id)
        record_at_endpoint(tx, target, &event);
    else if (event.job_id || target_suggests_removal(target))
        record_by_names(tx, target, &event);
}

void health_read_for_target(struct tx *tx, const struct target *target)
{
    if (target->ref.sql_endpoint_id)
        read_health(tx, endpoint_key(tx->arena, target->tenant, &target->ref));
}

void health_hasten_look_ups(struct tx *tx, const char *workspace_id, const char *name)
{
    SEND_KEYED(tx, "task_queue",
               "UPDATE task_queue SET due_at = $2 WHERE lease = 0 AND id IN"
               " (SELECT $1 || id FROM endpoints WHERE workspace = $3 AND health = 'failing'"
               "  AND name = coalesce($4, name))",
               sql_text(task_id_for(tx->arena, TASK_LOOK_UP, "")), sql_integer(tx->now_ms),
               sql_text(workspace_id), sql_text(name));
    tx->made_work = true;
}
