#include "lakesync/store/stats.h"

#include "lakesync/store/jobs.h"
#include "lakesync/store/query.h"
#include "lakesync/store/tasks.h"
#include "lakesync/store/watches.h"

/* `sql` finds the id of a job, or of one of its targets. */
static int64_t age_ms(struct tx *tx, const char *sql)
{
    struct rows rows = tx_ask(tx, sql);
    struct job_view view;
    if (rows.count == 0 || !rows.items[0][0] ||
        !job_load(tx, text_split(tx->arena, rows.items[0][0], ':').items[0], DOCUMENT_NONE, &view))
        return 0;
    return max_i64(0, tx->now_ms - view.job.created_at_ms);
}

static int64_t overdue_ms(struct tx *tx)
{
    int64_t due_at_ms = tx->now_ms;
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++)
        due_at_ms = min_i64(due_at_ms, tasks_next_due_ms(tx, kind));
    return tx->now_ms - due_at_ms;
}

static void read_watches(struct tx *tx, struct stats *out)
{
    struct texts names = watches_list(tx);
    EACH(name, &names) {
        struct arena *outer = tx_begin_scratch(tx);
        struct watch watch;
        struct watched_list rows = watched_of_watch(tx, *name);
        if (watch_load(tx, *name, &watch))
            out->watches_that_cannot_look +=
                watch_sum_up(tx->arena, &watch, &rows).status == WATCH_CANNOT_LOOK;
        EACH(row, &rows)
            out->lag_ms = max_i64(out->lag_ms, watched_lag_ms(row, tx->now_ms));
        tx_end_scratch(tx, outer);
    }
}

static void read_all(struct tx *tx, void *out_stats)
{
#define WAITING " FROM targets WHERE queue IS NOT NULL AND stage = 'waiting'"
    struct stats *out = out_stats;
    out->unfinished_jobs = jobs_count_unfinished(tx);
    out->oldest_job_ms = max_i64(age_ms(tx, "SELECT min(id) FROM jobs WHERE status = 'queued'"),
                                 age_ms(tx, "SELECT min(id) FROM jobs WHERE status = 'running'"));
    out->waiting_targets = rows_integer(tx_ask(tx, "SELECT count(*)" WAITING), 0);
    out->oldest_wait_ms = age_ms(tx, "SELECT min(id)" WAITING);
    out->running_refreshes = rows_integer(
        tx_ask(tx, "SELECT count(*) FROM refreshes WHERE stage IN ('starting', 'polling')"), 0);
    out->overdue_ms = overdue_ms(tx);
    out->failing_tables = rows_integer(tx_ask(tx, "SELECT sum(failing_tables) FROM endpoints"), 0);
    struct rows healths = tx_ask(tx, "SELECT health, count(*) FROM endpoints GROUP BY health");
    EACH(row, &healths)
        if (text_index(health_names, (*row)[0]) >= 0)
            out->endpoints[text_index(health_names, (*row)[0])] = cell_integer((*row)[1]);
    read_watches(tx, out);
    out->owed_callbacks =
        rows_integer(tx_ask(tx, "SELECT count(*) FROM task_queue WHERE kind = 'delivery'"), 0);
    out->undelivered_alerts = rows_integer(tx_ask(tx, "SELECT sum(pending) FROM outboxes"), 0);
}

void stats_read(struct tx *tx, void *out_stats)
{
    *(struct stats *)out_stats = (struct stats){0};
    tx_read_ahead(tx, read_all, out_stats);
    read_all(tx, out_stats);
}
