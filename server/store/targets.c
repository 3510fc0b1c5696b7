#include "lakesync/store/targets.h"

#include <inttypes.h>
#include <string.h>

#include "lakesync/jobs/waiting_for.h"
#include "lakesync/store/damage.h"
#include "lakesync/store/endpoints.h"
#include "lakesync/store/query.h"

/* So many targets can share one refresh. It bounds the transaction that starts it. */
enum { SHARERS_MAX = 2000 };

/* The ids of a job's targets lie between "JOB:" and "JOB;". */
#define OF_JOB(id) id " > $1 AND " id " < $2"
#define JOB_RANGE(tx, job_id) sql_text(job_id), sql_text(text_format((tx)->arena, "%s;", job_id))

struct target_row target_pack(struct arena *arena, const struct target *target,
                              struct target_plan plan, int64_t now_ms)
{
    struct target_row row = {
        .target = target,
        .id = text_format(arena, "%s:%06" PRId64, target->job_id, target->position),
        .due_at_ms = plan.due_at_ms,
        .state = record_pack(arena, &target_shape, target),
        .facts =
            target->tables.count > 0 ? record_pack(arena, &table_set_shape, &target->tables) : NULL,
    };
    if (plan.action == ACTION_JOIN_QUEUE && plan.due_at_ms <= now_ms) {
        struct refresh_need need = target_refresh_need(arena, target, now_ms);
        row.need = record_pack(arena, &refresh_need_shape, &need);
    }
    bool may_join = target->spec.mode != MODE_CHECK;
    if (row.need || (plan.stage == STAGE_PREPARING && may_join))
        row.queue = endpoint_key(arena, target->tenant, &target->ref);
    row.may_read_later = plan.action == ACTION_LIST_FOLDERS && may_join &&
                         !target->last_fault.code && !target->spec.create_test_tables;
    return row;
}

void target_save(struct tx *tx, const struct target_row *row)
{
    SEND(tx,
         "INSERT INTO targets (id, stage, queue, need, state, facts, size, yields)"
         " VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (id) DO UPDATE"
         " SET stage = $2, queue = $3, need = $4, state = $5, facts = $6, size = $7, result = NULL",
         sql_text(row->id), sql_text(stage_names[row->target->stage]), sql_text(row->queue),
         sql_text(row->need), sql_text(row->state), sql_text(row->facts),
         sql_integer((int64_t)(strlen(row->state) + strlen(text_or(row->facts, "")))),
         sql_integer(row->target->spec.yields));
}

/* The cells are stage, state and facts. The column has the stage that a refresh last gave it. */
static bool unpack(struct tx *tx, const char *const *cells, struct target *out)
{
    *out = (struct target){0};
    if (!tx_unpack(tx, &target_shape, cells[1], out) ||
        (cells[2] && !tx_unpack(tx, &table_set_shape, cells[2], &out->tables)))
        return false;
    int stage = text_index(stage_names, cells[0]);
    if (stage < 0 || !out->job_id || (stage == STAGE_DONE && !status_is_final(out->status)))
        return false;
    out->stage = (enum stage)stage;
    out->tables.layout = endpoint_layout(&out->ref);
    return true;
}

/* A table that is gone could not fail it. */
static bool has_lost_tables(const struct target *target)
{
    return target->progress.has_begun && target->tables.count < target->spec.tables.count;
}

bool target_load(struct tx *tx, const char *id, struct target *out, const char **out_result_id)
{
    struct rows rows =
        QUERY(tx, "SELECT stage, state, facts, result FROM targets WHERE id = $1", sql_text(id));
    *out_result_id = rows.count > 0 ? rows.items[0][3] : NULL;
    bool is_whole = rows.count > 0 && unpack(tx, rows.items[0], out) && !has_lost_tables(out);
    if (rows.count > 0 && !is_whole)
        damage_note(tx, DAMAGED_TARGET, id);
    return is_whole;
}

void target_mark_refreshing(struct tx *tx, const char *id)
{
    SEND(tx, "UPDATE targets SET stage = 'refreshing' WHERE id = $1", sql_text(id));
}

static bool load_outline(struct tx *tx, const char *id, target_ender *cut_short, struct target *out)
{
#define SELECT_OUTLINE(facts)                                                                     \
    "SELECT t.stage, t.state, " facts ", r.state, e.attempt FROM targets t"                       \
    " LEFT JOIN refreshes r ON r.id = t.queue AND t.stage <> 'preparing' LEFT JOIN results e ON " \
    "e.id = t.result"                                                                             \
    " WHERE t.id = $1"
    struct rows rows =
        QUERY(tx, cut_short ? SELECT_OUTLINE("t.facts") : SELECT_OUTLINE("NULL"), sql_text(id));
    const char **cells = rows.count > 0 ? rows.items[0] : NULL;
    struct refresh refresh = {0};
    struct attempt ended = {0};
    if (!cells || !unpack(tx, cells, out))
        return false;
    bool has_refresh = cells[3] && tx_unpack(tx, &refresh_shape, cells[3], &refresh);
    if (cells[4] && tx_unpack(tx, &attempt_shape, cells[4], &ended))
        target_add_attempt(tx->arena, out, ended);
    else if (out->stage == STAGE_REFRESHING && has_refresh)
        target_add_attempt(tx->arena, out, refresh_attempt(&refresh));
    if (refresh.last_fault.code || ended.fault.code)
        out->last_fault = ended.fault.code ? ended.fault : refresh.last_fault;
    out->is_parked = refresh.stage == REFRESH_PARKED;
    if (out->stage != STAGE_DONE && cut_short)
        cut_short(tx->arena, out);
    out->waiting_for = target_waiting_for(out, has_refresh ? &refresh : NULL, tx->now_ms);
    target_keep_outline(out);
    return true;
}

/* One target is whole at a time: together they can have more tables than memory holds. */
static bool copy_outline(struct tx *tx, const char *id, target_ender *cut_short, struct target *out)
{
    struct arena *outer = tx_begin_scratch(tx);
    struct target target;
    bool found =
        load_outline(tx, id, cut_short, &target) &&
        record_unpack(outer, &target_shape, record_pack(tx->arena, &target_shape, &target), out);
    tx_end_scratch(tx, outer);
    return found;
}

struct targets targets_of_job(struct tx *tx, const char *job_id, target_ender *cut_short)
{
    struct rows rows =
        QUERY(tx,
              "SELECT id, stage, CASE WHEN stage = 'done' THEN state END, NULL FROM targets"
              " WHERE " OF_JOB("id") " ORDER BY id",
              JOB_RANGE(tx, job_id));
    struct targets targets = {0};
    int64_t expected = 0;
    EACH(row, &rows) {
        struct target target = {0};
        bool is_outline = (*row)[2]; /* One that is done keeps nothing else. */
        if (!(is_outline ? unpack(tx, *row + 1, &target)
                         : (rows.count > 1 ? copy_outline : load_outline)(tx, (*row)[0], cut_short,
                                                                          &target)))
            target = target_stand_in(tx, (*row)[0]);
        LIST_ADD(tx->arena, &targets, target);
        expected = max_i64(expected, target.siblings);
    }
    if ((int64_t)targets.count < expected)
        LIST_ADD(tx->arena, &targets, target_stand_in(tx, job_id));
    return targets;
}

int64_t targets_count(struct tx *tx, const char *job_id)
{
    return rows_integer(
        QUERY(tx, "SELECT count(*) FROM targets WHERE " OF_JOB("id"), JOB_RANGE(tx, job_id)), 0);
}

int64_t targets_size(struct tx *tx, const char *job_id)
{
    return rows_integer(
        QUERY(tx, "SELECT sum(size) FROM targets WHERE " OF_JOB("id"), JOB_RANGE(tx, job_id)), 0);
}

bool targets_are_done(struct tx *tx, const char *job_id)
{
    /* From the last, which is the least likely to be done. */
    const char *sql =
        "SELECT 1 FROM targets WHERE stage <> 'done' AND " OF_JOB("id") " ORDER BY id DESC LIMIT 1";
    return QUERY(tx, sql, JOB_RANGE(tx, job_id)).count == 0;
}

void targets_delete(struct tx *tx, const char *job_id)
{
    SEND(tx, "DELETE FROM targets WHERE " OF_JOB("id"), JOB_RANGE(tx, job_id));
    SEND_KEYED(tx, "task_queue", "DELETE FROM task_queue WHERE " OF_JOB("id"),
               JOB_RANGE(tx, job_id));
}

static struct rows list_queue(struct tx *tx, const char *queue, int64_t count_max)
{
    return QUERY(tx,
                 "SELECT id, need FROM targets WHERE queue = $1 AND stage = 'waiting'"
                 " AND need IS NOT NULL ORDER BY id LIMIT $2",
                 sql_text(queue), sql_integer(count_max));
}

bool targets_wait_at(struct tx *tx, const char *queue)
{
    return list_queue(tx, queue, 1).count > 0;
}

struct waiting_targets targets_waiting_at(struct tx *tx, const char *queue)
{
    struct rows rows = list_queue(tx, queue, SHARERS_MAX);
    struct waiting_targets targets = {0};
    EACH(row, &rows) {
        struct waiting_target target = {(*row)[0]};
        const struct refresh_need *need = &target.need;
        if (!tx_unpack(tx, &refresh_need_shape, (*row)[1], &target.need) ||
            need->deadline_at_ms == 0 || (!need->scope.all && need->scope.tables.count == 0))
            damage_note(tx, DAMAGED_TARGET, target.id);
        else if (need->deadline_at_ms > tx->now_ms)
            LIST_ADD(tx->arena, &targets, target);
    }
    return targets;
}

bool targets_are_served_at(struct tx *tx, const char *queue)
{
    return QUERY(tx, "SELECT 1 FROM targets WHERE queue = $1 AND stage = 'refreshing' LIMIT 1",
                 sql_text(queue))
               .count > 0;
}

bool targets_prepare_at(struct tx *tx, const char *queue)
{
    return QUERY(tx, "SELECT 1 FROM targets WHERE queue = $1 AND stage = 'preparing' LIMIT 1",
                 sql_text(queue))
               .count > 0;
}

bool target_put_off_reading(struct tx *tx, const struct target_row *row)
{
    return QUERY(
               tx,
               "UPDATE targets SET stage = 'waiting' WHERE id = $1 AND EXISTS"
               " (SELECT 1 FROM refreshes WHERE id = $2 AND stage IN ('starting', 'polling'))"
               " AND NOT EXISTS (SELECT 1 FROM targets t"
               "  WHERE t.queue = $2 AND t.stage = 'waiting' AND t.need IS NOT NULL) RETURNING id",
               sql_text(row->id), sql_text(row->queue))
               .count > 0;
}

void targets_resume_reading(struct tx *tx, const char *queue)
{
#define PUT_OFF " WHERE queue = $1 AND stage = 'waiting' AND need IS NULL"
    /* A step that is under way finds out for itself, as it saves. */
    SEND_KEYED(tx, "task_queue",
               "UPDATE task_queue SET due_at = $2 WHERE lease = 0 AND id IN (SELECT id FROM "
               "targets" PUT_OFF ")",
               sql_text(queue), sql_integer(tx->now_ms));
    SEND(tx, "UPDATE targets SET stage = 'preparing'" PUT_OFF, sql_text(queue));
    tx->made_work = true;
}
