#include "lakesync/store/watches.h"

#include <string.h>

#include "lakesync/base/log.h"
#include "lakesync/store/health.h"
#include "lakesync/store/query.h"
#include "lakesync/store/tasks.h"

bool watch_load(struct tx *tx, const char *name, struct watch *out)
{
    struct rows rows =
        QUERY(tx, "SELECT state, request FROM watches WHERE name = $1", sql_text(name));
    *out = (struct watch){0};
    if (rows.count > 0 && tx_unpack(tx, &watch_shape, rows.items[0][0], out) && out->caller &&
        json_split(tx->arena, (struct json_span){rows.items[0][1], strlen(rows.items[0][1])}).count)
        out->request = rows.items[0][1];
    out->name = name;
    return rows.count > 0;
}

/* What the old watch said of an endpoint stands until the new one has looked, or does not cover it.
 * Until then its row is kept under another id, with an empty state and no task. */
static void retire_rows(struct tx *tx, const char *name)
{
    struct texts ids =
        rows_texts(tx->arena, QUERY(tx, "SELECT id FROM watched WHERE watch = $1", sql_text(name)));
    EACH(id, &ids)
        task_delete(tx, task_id_for(tx->arena, TASK_LOOK, *id));
    SEND(tx, "DELETE FROM watched WHERE watch = $1 AND health IS NULL", sql_text(name));
    SEND(tx, "UPDATE watched SET id = '/' || id, state = '' WHERE watch = $1 AND id NOT LIKE '/%'",
         sql_text(name));
}

void watch_insert(struct tx *tx, const struct watch *watch)
{
    retire_rows(tx, watch->name);
    SEND(tx, "DELETE FROM watches WHERE name = $1", sql_text(watch->name));
    task_delete(tx, task_id_for(tx->arena, TASK_WATCH, watch->name));
    SEND(tx, "INSERT INTO watches VALUES ($1, $2, $3)", sql_text(watch->name),
         sql_text(record_pack(tx->arena, &watch_shape, watch)), sql_text(watch->request));
    task_schedule(tx, task_id_for(tx->arena, TASK_WATCH, watch->name), TASK_WATCH, tx->now_ms);
}

void watch_save(struct tx *tx, const struct watch *watch)
{
    SEND(tx, "UPDATE watches SET state = $2 WHERE name = $1", sql_text(watch->name),
         sql_text(record_pack(tx->arena, &watch_shape, watch)));
}

/* An endpoint's health takes the worst that any of its watches says. */
static void tell_health(struct tx *tx, const char *key, struct health_event event)
{
    struct rows rows = QUERY(
        tx, "SELECT health FROM watched WHERE endpoint = $1 AND health IS NOT NULL ORDER BY id",
        sql_text(key));
    struct watch_health worst = {0};
    EACH(row, &rows) {
        struct watch_health health = {0};
        if (tx_unpack(tx, &watch_health_shape, (*row)[0], &health) &&
            (worst.state == HEALTH_HEALTHY ||
             (health.state != HEALTH_HEALTHY && health.state < worst.state)))
            worst = health;
    }
    event.watch = &worst;
    health_record(tx, key, &event);
}

static void delete_row(struct tx *tx, const char *id, const char *key)
{
    SEND(tx, "DELETE FROM watched WHERE id = $1", sql_text(id));
    task_delete(tx, task_id_for(tx->arena, TASK_LOOK, id));
    tell_health(tx, key, (struct health_event){.ends_watch = true});
}

void watch_drop_retired(struct tx *tx, const char *name)
{
    struct rows rows = QUERY(
        tx,
        "SELECT id, endpoint FROM watched WHERE watch = $1 AND id LIKE '/%' AND endpoint NOT IN"
        " (SELECT endpoint FROM watched WHERE watch = $1 AND id NOT LIKE '/%')",
        sql_text(name));
    EACH(row, &rows)
        delete_row(tx, (*row)[0], (*row)[1]);
}

void watch_delete(struct tx *tx, const char *name)
{
    struct rows rows =
        QUERY(tx, "SELECT id, endpoint FROM watched WHERE watch = $1", sql_text(name));
    EACH(row, &rows)
        delete_row(tx, (*row)[0], (*row)[1]);
    SEND(tx, "DELETE FROM watches WHERE name = $1", sql_text(name));
    task_delete(tx, task_id_for(tx->arena, TASK_WATCH, name));
}

struct texts watches_list(struct tx *tx)
{
    return rows_texts(tx->arena, tx_ask(tx, "SELECT name FROM watches ORDER BY name"));
}

struct texts watches_of_endpoint(struct tx *tx, const char *key)
{
    return rows_texts(tx->arena,
                      QUERY(tx,
                            "SELECT DISTINCT watch FROM watched WHERE endpoint = $1 ORDER BY watch",
                            sql_text(key)));
}

static const char *key_of(struct arena *arena, const struct watched *watched)
{
    return endpoint_key(arena, watched->tenant, &watched->ref);
}

const char *watched_id(struct arena *arena, const struct watched *watched)
{
    return text_format(arena, "%s/%d/%s", watched->watch, (int)watched->position,
                       key_of(arena, watched));
}

static bool unpack(struct tx *tx, const char *id, const char *state, struct watched *out)
{
    *out = (struct watched){0};
    if (tx_unpack(tx, &watched_shape, state, out) && out->watch && out->ref.sql_endpoint_id &&
        text_equal(watched_id(tx->arena, out), id))
        return true;
    LOG(LOG_ERROR, "a stored row is damaged", "table", "watched", "key", id);
    return false;
}

bool watched_load(struct tx *tx, const char *id, struct watched *out)
{
    struct rows rows = QUERY(tx, "SELECT state FROM watched WHERE id = $1", sql_text(id));
    return rows.count > 0 && unpack(tx, id, rows.items[0][0], out);
}

struct watched_list watched_of_watch(struct tx *tx, const char *name)
{
    struct rows rows =
        QUERY(tx, "SELECT id, state FROM watched WHERE watch = $1 AND id NOT LIKE '/%' ORDER BY id",
              sql_text(name));
    struct watched_list list = {0};
    EACH(row, &rows) {
        struct watched watched;
        if (unpack(tx, (*row)[0], (*row)[1], &watched))
            LIST_ADD(tx->arena, &list, watched);
    }
    return list;
}

void watched_insert(struct tx *tx, const struct watched *watched)
{
    const char *id = watched_id(tx->arena, watched);
    SEND(tx,
         "INSERT INTO watched VALUES ($1, $2, $3, NULL, $4)"
         " ON CONFLICT (id) DO UPDATE SET state = $4",
         sql_text(id), sql_text(watched->watch), sql_text(key_of(tx->arena, watched)),
         sql_text(record_pack(tx->arena, &watched_shape, watched)));
    task_schedule(tx, task_id_for(tx->arena, TASK_LOOK, id), TASK_LOOK, tx->now_ms);
}

void watched_save(struct tx *tx, struct watched *watched, int64_t max_lag_ms)
{
    const char *key = key_of(tx->arena, watched);
    struct watch_health health = watched_health(tx->arena, watched, max_lag_ms, tx->now_ms);
    bool has_word = watched->looked_at_ms != 0 || health.state != HEALTH_HEALTHY;
    watched->state = health.state;
    SEND(tx, "UPDATE watched SET state = $2, health = $3 WHERE id = $1",
         sql_text(watched_id(tx->arena, watched)),
         sql_text(record_pack(tx->arena, &watched_shape, watched)),
         sql_text(has_word ? record_pack(tx->arena, &watch_health_shape, &health) : NULL));
    if (!has_word)
        return;
    endpoint_insert_if_absent(tx, &(struct endpoint){watched->tenant, watched->ref});
    endpoint_save_names(tx, key, &watched->ref);
    struct rows retired = QUERY(
        tx, "DELETE FROM watched WHERE endpoint = $1 AND watch = $2 AND id LIKE '/%' RETURNING id",
        sql_text(key), sql_text(watched->watch));
    tell_health(tx, key,
                (struct health_event){.watched_since_ms = watched->since_ms,
                                      .ends_watch = retired.count > 0});
}

void watched_delete(struct tx *tx, const struct watched *watched)
{
    const char *key = key_of(tx->arena, watched);
    delete_row(tx, watched_id(tx->arena, watched), key);
    health_schedule_look_up(tx, key, tx->now_ms);
}
