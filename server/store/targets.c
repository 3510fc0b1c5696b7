#include "lakesync/store/targets.h"

#include <inttypes.h>

#include "lakesync/refresh/refresh.h"
#include "lakesync/store/query.h"

/* So many targets can share one refresh. It bounds the transactions that start and end it. */
enum { VISITS_MAX = 2000 };

/* The ids of a job's targets lie between "JOB:" and "JOB;". */
#define OF_JOB(id) id " > $1 AND " id " < $2"
#define JOB_RANGE(tx, job_id) sql_text(job_id), sql_text(text_format((tx)->arena, "%s;", job_id))

const char *target_id(struct arena *arena, const struct target *target)
{
    return text_format(arena, "%s:%06" PRId64, target->job_id, target->position);
}

void target_save(struct tx *tx, const struct target *target, const char *queue)
{
    QUERY(tx,
          "INSERT INTO targets VALUES ($1, $2, $3, $4)"
          " ON CONFLICT (id) DO UPDATE SET stage = $2, queue = $3, state = $4",
          sql_text(target_id(tx->arena, target)), sql_text(stage_names[target->stage]),
          sql_text(queue), sql_text(record_pack(tx->arena, &target_shape, target)));
}

static bool unpack(struct tx *tx, const char *const *cells, struct target *out)
{
    *out = (struct target){0};
    bool valid = tx_unpack(tx, &target_shape, cells[1], out);
    if (text_equal(cells[0], stage_names[STAGE_REFRESHING]))
        out->stage = STAGE_REFRESHING;
    return valid;
}

bool target_load(struct tx *tx, const char *id, struct target *out)
{
    struct rows rows = QUERY(tx, "SELECT stage, state FROM targets WHERE id = $1", sql_text(id));
    return rows.count > 0 && unpack(tx, rows.items[0], out);
}

void target_mark_refreshing(struct tx *tx, const struct target *target)
{
    QUERY(tx, "UPDATE targets SET stage = 'refreshing' WHERE id = $1",
          sql_text(target_id(tx->arena, target)));
}

static bool load_outline(struct tx *tx, const char *id, target_ender *cut_short, struct target *out)
{
    struct rows rows = QUERY(tx,
                             "SELECT t.stage, t.state, r.state FROM targets t"
                             " LEFT JOIN refreshes r ON r.id = t.queue WHERE t.id = $1",
                             sql_text(id));
    struct refresh refresh = {0};
    if (rows.count == 0 || !unpack(tx, rows.items[0], out) ||
        (rows.items[0][2] && !tx_unpack(tx, &refresh_shape, rows.items[0][2], &refresh)))
        return false;
    if (out->stage == STAGE_REFRESHING)
        target_add_attempt(tx->arena, out, refresh_attempt(&refresh));
    if (refresh.last_fault.code)
        out->last_fault = refresh.last_fault;
    if (out->stage != STAGE_DONE && cut_short)
        cut_short(tx->arena, out);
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
    struct rows rows = QUERY(tx, "SELECT id FROM targets WHERE " OF_JOB("id") " ORDER BY id",
                             JOB_RANGE(tx, job_id));
    struct targets targets = {0};
    EACH(row, &rows) {
        struct target target = {0};
        if (!(rows.count > 1 ? copy_outline : load_outline)(tx, (*row)[0], cut_short, &target))
            return (struct targets){0};
        LIST_ADD(tx->arena, &targets, target);
    }
    return targets;
}

int64_t targets_count(struct tx *tx, const char *job_id)
{
    return rows_integer(
        QUERY(tx, "SELECT count(*) FROM targets WHERE " OF_JOB("id"), JOB_RANGE(tx, job_id)), 0);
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
    QUERY(tx, "DELETE FROM targets WHERE " OF_JOB("id"), JOB_RANGE(tx, job_id));
    QUERY(tx, "DELETE FROM tasks WHERE " OF_JOB("id"), JOB_RANGE(tx, job_id));
}

static struct texts list_queue(struct tx *tx, const char *queue, enum stage stage,
                               int64_t count_max)
{
    return rows_texts(
        tx->arena,
        QUERY(tx, "SELECT id FROM targets WHERE queue = $1 AND stage = $2 ORDER BY id LIMIT $3",
              sql_text(queue), sql_text(stage_names[stage]), sql_integer(count_max)));
}

bool targets_wait_at(struct tx *tx, const char *queue)
{
    return list_queue(tx, queue, STAGE_WAITING, 1).count > 0;
}

void targets_visit(struct tx *tx, const char *queue, enum stage stage,
                   void (*visit)(struct tx *tx, struct target *target, void *context),
                   void *context)
{
    struct texts ids = list_queue(tx, queue, stage, VISITS_MAX);
    EACH(id, &ids) {
        struct arena *outer = tx_begin_scratch(tx);
        struct target target;
        if (target_load(tx, *id, &target))
            visit(tx, &target, context);
        tx_end_scratch(tx, outer);
    }
}
