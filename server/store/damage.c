#include "lakesync/store/damage.h"

#include <string.h>

#include "lakesync/base/log.h"
#include "lakesync/store/histories.h"
#include "lakesync/store/lifecycle.h"
#include "lakesync/store/query.h"
#include "lakesync/store/refreshes.h"

enum { NOTED_MAX = 200 }; /* The rest is met again later. */

void damage_note(struct tx *tx, enum damage_kind kind, const char *key)
{
    EACH(known, &tx->damage)
        if (known->kind == kind && text_equal(known->key, key))
            return;
    if (!tx->failed && !tx->look_ahead && tx->damage.count < NOTED_MAX)
        LIST_ADD(tx->caller_arena, &tx->damage,
                 (struct damage){kind, text_copy(tx->caller_arena, key)});
}

/* These read the row again, since a step may have replaced it after it was noted. */

static void mend_target(struct tx *tx, const char *id)
{
    job_mend(tx, text_format(tx->arena, "%.*s", (int)strcspn(id, ":"), id));
}

/* The task is left alone: a step may be waiting for Fabric's answer. */
static void mend_refresh(struct tx *tx, const char *key)
{
    struct refresh refresh;
    if (refresh_load(tx, key, &refresh))
        refresh_save(tx, &refresh);
}

static void mend_endpoint(struct tx *tx, const char *key)
{
    struct endpoint endpoint = endpoint_load(tx, key);
    if (!endpoint.ref.sql_endpoint_id)
        return;
    endpoint_save(tx, &endpoint);
    endpoint_save_health(tx, key, &endpoint.health);
}

static void mend_histories(struct tx *tx, const char *endpoint_key)
{
    struct table_histories histories = histories_load(tx, endpoint_key);
    EACH(history, &histories)
        history_save(tx, endpoint_key, history);
}

static void mend_refresh_task(struct tx *tx, const char *key)
{
    struct refresh refresh;
    if (refresh_load(tx, key, &refresh) || refresh_stand_in(tx, key, &refresh)) {
        refresh_save(tx, &refresh);
        task_restore(tx, key, refresh.stage == REFRESH_POLLING ? TASK_POLL : TASK_START);
        return;
    }
    task_delete(tx, key);
    endpoint_lose_history(tx, key);
}

static void mend_target_task(struct tx *tx, const char *id)
{
    struct target target;
    const char *result_id = NULL;
    if (target_load(tx, id, &target, &result_id)) {
        task_restore(tx, id, TASK_TARGET);
        return;
    }
    task_delete(tx, id);
    mend_target(tx, id);
}

/* The form of its id tells what a task is for. */
static void mend_task(struct tx *tx, const char *id)
{
    enum task_kind kind;
    if (task_kind_in_id(tx->arena, id, &kind))
        task_restore(tx, id, kind);
    else if (strchr(id, '@'))
        mend_refresh_task(tx, id);
    else if (strchr(id, ':'))
        mend_target_task(tx, id);
    else
        task_restore(tx, id, TASK_DELIVERY);
}

static const struct {
    const char *table;
    void (*mend)(struct tx *tx, const char *key); /* NULL if its reader replaces or deletes it. */
} kinds[] = {
    [DAMAGED_JOB] = {"jobs", job_mend},
    [DAMAGED_TARGET] = {"targets", mend_target},
    [DAMAGED_REFRESH] = {"refreshes", mend_refresh},
    [DAMAGED_RESULT] = {"results", NULL},
    [DAMAGED_ENDPOINT] = {"endpoints", mend_endpoint},
    [DAMAGED_HISTORY] = {"table_history", mend_histories},
    [DAMAGED_BUDGET] = {"budgets", NULL},
    [DAMAGED_TASK] = {"task_queue", mend_task},
};

void damage_mend(struct tx *tx)
{
    /* Mending can note more. */
    for (size_t i = 0; i < tx->damage.count; i++) {
        struct damage damage = tx->damage.items[i];
        LOG(LOG_ERROR, "a stored row is damaged", "table", kinds[damage.kind].table, "key",
            damage.key);
        struct arena *outer = tx_begin_scratch(tx);
        if (kinds[damage.kind].mend)
            kinds[damage.kind].mend(tx, damage.key);
        tx_end_scratch(tx, outer);
    }
}

static void note_tasks(struct tx *tx, struct texts ids)
{
    EACH(id, &ids)
        damage_note(tx, DAMAGED_TASK, *id);
}

/* Each gives the ids of tasks that are amiss. */
static const char *const searches[] = {
    "SELECT id FROM task_queue t WHERE id NOT LIKE kind || '/%'"
    " AND NOT EXISTS (SELECT 1 FROM targets WHERE targets.id = t.id)"
    " AND NOT EXISTS (SELECT 1 FROM refreshes WHERE refreshes.id = t.id)"
    " AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.id = t.id) LIMIT $1",

    /* A target waits for a refresh, for its turn at a result, or for its task. */
    "SELECT id FROM targets t WHERE CASE"
    " WHEN result IS NOT NULL THEN stage <> 'verifying'"
    " WHEN need IS NOT NULL THEN stage NOT IN ('waiting', 'refreshing')"
    " ELSE stage <> 'done' AND NOT EXISTS (SELECT 1 FROM task_queue WHERE task_queue.id = t.id)"
    " END LIMIT $1",

    "SELECT queue FROM targets t WHERE queue IS NOT NULL AND need IS NOT NULL"
    " AND NOT EXISTS (SELECT 1 FROM refreshes WHERE refreshes.id = t.queue) LIMIT $1",

    "SELECT 'watch/' || name FROM watches"
    " WHERE NOT EXISTS (SELECT 1 FROM task_queue WHERE id = 'watch/' || name) LIMIT $1",

    "SELECT 'look/' || id FROM watched w WHERE id NOT LIKE '/%'"
    " AND NOT EXISTS (SELECT 1 FROM task_queue t WHERE t.id = 'look/' || w.id) LIMIT $1",

    "SELECT 'alert/' || id FROM outboxes o"
    " WHERE NOT EXISTS (SELECT 1 FROM task_queue t WHERE t.id = 'alert/' || o.id) LIMIT $1",

    "SELECT r.id FROM refreshes r LEFT JOIN task_queue t ON t.id = r.id"
    " WHERE t.id IS NULL OR (r.stage = 'polling') <> (t.kind = 'poll')"
    " OR r.stage NOT IN ('queued', 'parked', 'starting', 'polling') LIMIT $1",
};

void damage_search(struct tx *tx, void *unused)
{
    (void)unused;
    note_tasks(tx, tasks_never_claimed(tx, NOTED_MAX));
    for (size_t i = 0; i < COUNT_OF(searches); i++)
        note_tasks(tx, rows_texts(tx->arena, QUERY(tx, searches[i], sql_integer(NOTED_MAX))));
}
