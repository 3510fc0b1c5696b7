#include "lakesync/store/refreshes.h"

#include "lakesync/store/damage.h"
#include "lakesync/store/endpoints.h"
#include "lakesync/store/query.h"
#include "lakesync/store/targets.h"

/* A parked refresh is woken when there is room. This is for a limit that was raised meanwhile. */
#define PARKED_MAX_MS (5 * MINUTE_MS)

static const char *key_of(struct tx *tx, const struct refresh *refresh)
{
    return endpoint_key(tx->arena, refresh->tenant, &refresh->ref);
}

static struct value workspace_of(struct tx *tx, const struct refresh *refresh)
{
    return sql_text(tenant_key(tx->arena, refresh->tenant, refresh->ref.workspace_id));
}

bool refresh_load(struct tx *tx, const char *key, struct refresh *out)
{
    struct rows rows = QUERY(tx, "SELECT state FROM refreshes WHERE id = $1", sql_text(key));
    *out = (struct refresh){0};
    if (rows.count == 0)
        return false;
    return (tx_unpack(tx, &refresh_shape, rows.items[0][0], out) && out->ref.sql_endpoint_id &&
            text_equal(key_of(tx, out), key)) ||
           refresh_stand_in(tx, key, out);
}

void refresh_save(struct tx *tx, const struct refresh *refresh)
{
    SEND_KEYED(
        tx, "refreshes",
        "INSERT INTO refreshes VALUES ($1, $2, $3, $4, $5, $6, $7)"
        " ON CONFLICT (id) DO UPDATE SET workspace = $2, stage = $3, queued_at = $4, state = $5,"
        " api = $6, operation = $7",
        sql_text(key_of(tx, refresh)), workspace_of(tx, refresh),
        sql_text(refresh_stage_names[refresh->stage]), sql_integer(refresh->queued_at_ms),
        sql_text(record_pack(tx->arena, &refresh_shape, refresh)),
        sql_text(refresh_api_names[refresh->operation.api]), sql_text(refresh->operation.id));
}

void refresh_schedule(struct tx *tx, const struct refresh *refresh, int64_t due_at_ms)
{
    refresh_save(tx, refresh);
    task_schedule(tx, key_of(tx, refresh),
                  refresh->stage == REFRESH_POLLING ? TASK_POLL : TASK_START, due_at_ms);
}

bool refresh_exists(struct tx *tx, const char *key)
{
    return QUERY_KEYED(tx, "refreshes", "SELECT 1 FROM refreshes WHERE id = $1", sql_text(key))
               .count > 0;
}

void refresh_request(struct tx *tx, const char *tenant, const struct endpoint_ref *ref, bool yields)
{
    struct refresh refresh = refresh_queued(tenant, ref, tx->now_ms);
    if (!refresh_exists(tx, key_of(tx, &refresh)))
        refresh_schedule(tx, &refresh, tx->now_ms);
    else if (!yields) /* It may have been parked only to leave room for a target such as this. */
        SEND_KEYED(tx, "task_queue",
                   "UPDATE task_queue SET due_at = $2 WHERE id = $1 AND lease = 0"
                   " AND EXISTS (SELECT 1 FROM targets WHERE queue = $1 AND yields = 1)"
                   " AND EXISTS (SELECT 1 FROM refreshes WHERE id = $1 AND stage = 'parked')",
                   sql_text(key_of(tx, &refresh)), sql_integer(tx->now_ms));
    tx->made_work = true;
}

int64_t refreshes_count_running(struct tx *tx, const char *beside_key)
{
    return rows_integer(
        QUERY(tx,
              "SELECT count(*) FROM refreshes WHERE stage IN ('starting', 'polling')"
              " AND workspace = (SELECT workspace FROM refreshes WHERE id = $1)",
              sql_text(beside_key)),
        0);
}

void refresh_park(struct tx *tx, struct refresh *refresh)
{
    refresh->stage = REFRESH_PARKED;
    refresh_schedule(tx, refresh, tx->now_ms + PARKED_MAX_MS);
}

#define JOB_OF_TARGET "substr(t.id, 1, length(t.id) - 7)"
/* The jobs that have a slot in workspace $1, or have just had the slot of endpoint $2. */
#define SERVED_JOBS                                                              \
    "SELECT " JOB_OF_TARGET " FROM refreshes s JOIN targets t ON t.queue = s.id" \
    " WHERE s.workspace = $1 AND s.stage IN ('queued', 'starting', 'polling')"   \
    " UNION ALL SELECT " JOB_OF_TARGET " FROM targets t WHERE t.result > $3 AND t.result < $4"

/* The oldest goes first, but a caller goes before a watch, and a job without a slot before those
 * that have one. False if no other endpoint of the workspace is parked. */
static bool wake_next_parked(struct tx *tx, const struct refresh *beside)
{
    const char *key = key_of(tx, beside);
    struct rows rows = QUERY(
        tx,
        "SELECT id FROM refreshes r WHERE workspace = $1 AND stage = 'parked' AND id <> $2"
        " ORDER BY EXISTS (SELECT 1 FROM targets t WHERE t.queue = r.id AND t.yields = 0) DESC,"
        " EXISTS (SELECT 1 FROM targets t WHERE t.queue = r.id"
        " AND " JOB_OF_TARGET " NOT IN (" SERVED_JOBS ")) DESC, queued_at, id LIMIT 1",
        workspace_of(tx, beside), sql_text(key), sql_text(text_format(tx->arena, "%s:", key)),
        sql_text(text_format(tx->arena, "%s;", key)));
    struct refresh parked;
    if (rows.count == 0 || !refresh_load(tx, rows.items[0][0], &parked))
        return false;
    parked.stage = REFRESH_QUEUED;
    refresh_schedule(tx, &parked, tx->now_ms);
    return true;
}

static void read_queue(struct tx *tx, void *refresh)
{
    targets_wait_at(tx, key_of(tx, refresh));
}

void refresh_hand_over(struct tx *tx, struct refresh *next, int64_t due_at_ms)
{
    tx_read_ahead(tx, read_queue, next);
    const char *key = key_of(tx, next);
    bool gave_way = wake_next_parked(tx, next);
    if (due_at_ms <= tx->now_ms && !targets_wait_at(tx, key)) {
        SEND_KEYED(tx, "refreshes", "DELETE FROM refreshes WHERE id = $1", sql_text(key));
        task_delete(tx, key);
    } else if (gave_way && due_at_ms <= tx->now_ms) {
        refresh_park(tx, next); /* Or a busy endpoint could keep its workspace's others out. */
    } else {
        refresh_schedule(tx, next, due_at_ms);
    }
}
