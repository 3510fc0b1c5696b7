#include "lakesync/store/tasks.h"

#include <string.h>

#include "lakesync/store/query.h"

/* No task is due later than this from now, unless it is damaged. */
#define DUE_MAX_MS (2 * DAY_MS)

static const char *const kind_names[] = {"poll",  "start", "target", "delivery", "look_up",
                                         "watch", "look",  "alert",  NULL};

const char *task_id_for(struct arena *arena, enum task_kind kind, const char *subject)
{
    return text_format(arena, "%s/%s", kind_names[kind], subject);
}

const char *task_subject(const struct task *task)
{
    const char *slash = strchr(task->id, '/');
    return slash ? slash + 1 : "";
}

bool task_kind_in_id(struct arena *arena, const char *id, enum task_kind *out)
{
    for (*out = TASK_LOOK_UP; *out < TASK_KIND_COUNT; ++*out)
        if (text_starts_with(id, task_id_for(arena, *out, "")))
            return true;
    return false;
}

void task_schedule(struct tx *tx, const char *id, enum task_kind kind, int64_t due_at_ms)
{
    SEND_KEYED(tx, "task_queue",
               "INSERT INTO task_queue VALUES ($1, $2, $3, 0)"
               " ON CONFLICT (id) DO UPDATE SET kind = $2, due_at = $3, lease = 0",
               sql_text(id), sql_text(kind_names[kind]), sql_integer(due_at_ms));
    tx->made_work = true;
}

void task_delete(struct tx *tx, const char *id)
{
    SEND_KEYED(tx, "task_queue", "DELETE FROM task_queue WHERE id = $1", sql_text(id));
}

/* Kind, id and due time. Where there is room, one more than fits, to show what is left. */
static struct rows list_soonest(struct tx *tx, const size_t room[TASK_KIND_COUNT])
{
    struct buffer sql = {.arena = tx->arena};
    struct value limits[TASK_KIND_COUNT];
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++) {
        buffer_format(&sql,
                      "%sSELECT * FROM (SELECT kind, id, due_at FROM task_queue WHERE kind = '%s'"
                      " ORDER BY due_at LIMIT $%d) AS soonest",
                      kind > 0 ? " UNION ALL " : "", kind_names[kind], (int)kind + 1);
        limits[kind] = sql_integer(room[kind] > 0 ? (int64_t)room[kind] + 1 : 0);
    }
    buffer_add_text(&sql, " ORDER BY due_at");
    return tx_execute(tx, &(struct statement){sql.data, limits, TASK_KIND_COUNT});
}

int64_t tasks_claim(struct tx *tx, const size_t room[TASK_KIND_COUNT], uint64_t random,
                    struct tasks *claimed)
{
    int64_t lease = (int64_t)(random >> 1 | 1);
    int64_t next_due_ms = TIME_NEVER;
    size_t taken[TASK_KIND_COUNT] = {0};
    struct rows rows = list_soonest(tx, room);
    EACH(row, &rows) {
        enum task_kind kind = (enum task_kind)max_i64(0, text_index(kind_names, (*row)[0]));
        int64_t due_at_ms = cell_integer((*row)[2]);
        if (due_at_ms > tx->now_ms || taken[kind]++ >= room[kind]) {
            next_due_ms = min_i64(next_due_ms, due_at_ms);
            continue;
        }
        SEND_KEYED(tx, "task_queue", "UPDATE task_queue SET lease = $2, due_at = $3 WHERE id = $1",
                   sql_text((*row)[1]), sql_integer(lease), sql_integer(tx->now_ms + LEASE_MS));
        LIST_ADD(tx->arena, claimed, (struct task){(*row)[1], kind, lease, due_at_ms});
    }
    return next_due_ms;
}

int64_t tasks_next_due_ms(struct tx *tx, enum task_kind kind)
{
    return rows_integer(
        QUERY(tx, "SELECT min(due_at) FROM task_queue WHERE kind = $1", sql_text(kind_names[kind])),
        TIME_NEVER);
}

bool task_is_held(struct tx *tx, const struct task *task)
{
    return rows_integer(QUERY_KEYED(tx, "task_queue", "SELECT lease FROM task_queue WHERE id = $1",
                                    sql_text(task->id)),
                        0) == task->lease;
}

void task_renew(struct tx *tx, const struct task *task)
{
    SEND(tx, "UPDATE task_queue SET due_at = $3 WHERE id = $1 AND lease = $2", sql_text(task->id),
         sql_integer(task->lease), sql_integer(tx->now_ms + LEASE_MS));
}

void tasks_extend_leases(struct tx *tx, int64_t until_ms)
{
    SEND(tx, "UPDATE task_queue SET due_at = $1 WHERE lease <> 0 AND due_at < $1",
         sql_integer(until_ms));
}

void tasks_reclaim(struct tx *tx, void *unused)
{
    (void)unused;
    SEND(tx, "UPDATE task_queue SET lease = 0, due_at = $1 WHERE lease <> 0",
         sql_integer(tx->now_ms));
}

void task_restore(struct tx *tx, const char *id, enum task_kind kind)
{
    if (QUERY(tx,
              "UPDATE task_queue SET kind = $2, due_at = CASE WHEN due_at > $3 THEN $4 ELSE due_at "
              "END"
              " WHERE id = $1 RETURNING id",
              sql_text(id), sql_text(kind_names[kind]), sql_integer(tx->now_ms + DUE_MAX_MS),
              sql_integer(tx->now_ms))
            .count == 0)
        task_schedule(tx, id, kind, tx->now_ms);
    tx->made_work = true;
}

struct texts tasks_never_claimed(struct tx *tx, int64_t count_max)
{
    struct buffer sql = {.arena = tx->arena};
    buffer_add_text(&sql, "SELECT id FROM task_queue WHERE due_at > $2 OR kind NOT IN (");
    for (size_t i = 0; i < COUNT_OF(kind_names); i++)
        buffer_format(&sql, "%s'%s'", i > 0 ? ", " : "", kind_names[i]);
    buffer_add_text(&sql, ") LIMIT $1");
    return rows_texts(tx->arena, QUERY(tx, sql.data, sql_integer(count_max),
                                       sql_integer(tx->now_ms + DUE_MAX_MS)));
}
