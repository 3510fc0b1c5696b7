#include "lakesync/store/outboxes.h"

#include <stdlib.h>

#include "lakesync/base/log.h"
#include "lakesync/store/histories.h"
#include "lakesync/store/query.h"
#include "lakesync/store/tasks.h"

/* A row that has not changed is written this seldom. */
#define NOTE_USE_EVERY_MS (10 * MINUTE_MS)
/* Longer than that and the longest pause between two steps of a destination. */
#define UNUSED_AFTER_MS (2 * HOUR_MS)
enum { UNHEALTHY_MAX = 5000 };

void outboxes_open(struct tx *tx, void *destinations)
{
    EACH(destination, (const struct destinations *)destinations) {
        struct outbox outbox = outbox_load(tx, destination->id);
        outbox_save(tx, destination->id, &outbox);
        task_restore(tx, task_id_for(tx->arena, TASK_ALERT, destination->id), TASK_ALERT);
    }
}

struct outbox outbox_load(struct tx *tx, const char *id)
{
    struct rows rows = QUERY(tx, "SELECT state FROM outboxes WHERE id = $1", sql_text(id));
    struct outbox outbox = {0};
    if (rows.count > 0 && !tx_unpack(tx, &outbox_shape, rows.items[0][0], &outbox))
        LOG(LOG_ERROR, "a stored row is damaged", "table", "outboxes", "key", id);
    return outbox;
}

void outbox_save(struct tx *tx, const char *id, const struct outbox *outbox)
{
    SEND(tx,
         "INSERT INTO outboxes VALUES ($1, $2, $3, $4)"
         " ON CONFLICT (id) DO UPDATE SET used_at = $2, pending = $3, state = $4"
         " WHERE outboxes.state <> $4 OR outboxes.pending <> $3 OR outboxes.used_at < $5",
         sql_text(id), sql_integer(tx->now_ms), sql_integer(outbox->pending.body ? 1 : 0),
         sql_text(record_pack(tx->arena, &outbox_shape, outbox)),
         sql_integer(tx->now_ms - NOTE_USE_EVERY_MS));
}

bool outbox_delete_if_unused(struct tx *tx, const char *id)
{
    SEND(tx, "DELETE FROM outboxes WHERE id = $1 AND used_at < $2", sql_text(id),
         sql_integer(tx->now_ms - UNUSED_AFTER_MS));
    /* Its message no longer counts as undelivered, until such a replica saves the row again. */
    return QUERY(tx, "UPDATE outboxes SET pending = 0 WHERE id = $1 RETURNING id", sql_text(id))
               .count == 0;
}

#define SELECT_STATUS "SELECT id, workspace, health_state, failing_tables FROM endpoints WHERE "

static void add_statuses(struct tx *tx, const struct destination *destination, struct rows rows,
                         struct endpoint_statuses *out)
{
    EACH(row, &rows) {
        const char *key = (*row)[0];
        if (destination_covers(destination, (*row)[1]))
            LIST_ADD(tx->arena, out,
                     (struct endpoint_status){key, tenant_of_key(key),
                                              health_unpack(tx, key, (*row)[2]),
                                              cell_integer((*row)[3])});
    }
}

static struct rows read_status(struct tx *tx, const char *key)
{
    return QUERY(tx, SELECT_STATUS "id = $1", sql_text(key));
}

static void read_statuses(struct tx *tx, void *keys)
{
    EACH(key, (const struct texts *)keys)
        read_status(tx, *key);
}

/* An empty `workspace_id` stands for all. */
static struct rows read_unhealthy(struct tx *tx, const char *workspace_id)
{
    return QUERY(tx,
                 SELECT_STATUS "health IN ('failing', 'late', 'unknown') AND $1 IN ('', workspace)"
                               " ORDER BY id LIMIT $2",
                 sql_text(workspace_id), sql_integer(UNHEALTHY_MAX));
}

struct endpoint_statuses outbox_load_statuses(struct tx *tx, const struct destination *destination,
                                              const struct alerts *alerts)
{
    struct endpoint_statuses statuses = {0};
    if (destination->workspaces.count == 0)
        add_statuses(tx, destination, read_unhealthy(tx, ""), &statuses);
    EACH(id, &destination->workspaces)
        add_statuses(tx, destination, read_unhealthy(tx, *id), &statuses);
    if (statuses.count > 0)
        qsort(statuses.items, statuses.count, sizeof *statuses.items, name_index_compare);
    struct texts others = {0};
    EACH(alert, alerts)
        if (alert->key && !name_index_find(NAME_INDEX(&statuses), alert->key))
            LIST_ADD(tx->arena, &others, alert->key);
    tx_read_ahead(tx, read_statuses, &others);
    EACH(key, &others)
        add_statuses(tx, destination, read_status(tx, *key), &statuses);
    return statuses;
}

static void add_late_tables(struct tx *tx, const char *key, struct message_endpoint *out)
{
    struct rows rows = QUERY(tx,
                             "SELECT name, count(*) OVER () FROM table_history"
                             " WHERE endpoint = $1 AND behind_since > 0"
                             " ORDER BY behind_since, name LIMIT $2",
                             sql_text(key), sql_integer(MESSAGE_TABLES_MAX));
    EACH(row, &rows) {
        LIST_ADD(tx->arena, &out->tables, (struct message_table){(*row)[0]});
        out->table_count = cell_integer((*row)[1]);
    }
}

static struct message_endpoint load_endpoint(struct tx *tx, const struct change *change)
{
    const struct endpoint_status *status = change->status;
    struct endpoint endpoint = endpoint_load(tx, status->key);
    endpoint.health = status->health;
    struct table_histories failing = {0};
    if (status->health.state == HEALTH_FAILING || status->health.state == HEALTH_HEALTHY)
        failing = histories_load_failing(tx, status->key, MESSAGE_TABLES_MAX);
    struct message_endpoint shown = message_endpoint_of(tx->arena, &endpoint, &failing);
    shown.is_flapping = change->is_flapping;
    if (status->health.state == HEALTH_LATE)
        add_late_tables(tx, status->key, &shown);
    return shown;
}

void outbox_load_details(struct tx *tx, const struct changes *changes, struct message *message)
{
    EACH(change, changes) {
        message->counts[change->status->health.state]++;
        if (message->count < MESSAGE_ENDPOINTS_MAX)
            LIST_ADD(tx->arena, message, load_endpoint(tx, change));
    }
}
