#include "lakesync/store/retention.h"

#include "lakesync/base/log.h"
#include "lakesync/store/damage.h"
#include "lakesync/store/endpoints.h"
#include "lakesync/store/hours.h"
#include "lakesync/store/job_search.h"
#include "lakesync/store/query.h"

#define RETRY_MS (5 * SECOND_MS)
enum { SWEPT_AT_ONCE_MAX = 200 };

static void sweep_endpoints(struct tx *tx, int64_t cutoff_ms)
{
#define IDLE_ENDPOINTS                                                                  \
    "FROM endpoints WHERE kept_from <= $1 AND id NOT IN (SELECT endpoint FROM watched)" \
    " AND (kept_from <= $2 OR health <> 'failing'"                                      \
    " AND NOT EXISTS"                                                                   \
    " (SELECT 1 FROM table_history h WHERE h.endpoint = endpoints.id AND h.failure > 0))"
    struct value cutoff = sql_integer(cutoff_ms);
    struct value failures_cutoff = sql_integer(cutoff_ms - FAILURES_KEPT_MS);
    SEND(tx, "DELETE FROM table_history WHERE endpoint IN (SELECT id " IDLE_ENDPOINTS ")", cutoff,
         failures_cutoff);
    SEND(tx, "DELETE " IDLE_ENDPOINTS, cutoff, failures_cutoff);
}

/* Targets, refreshes and tasks delete themselves when their work is done. A job stays while it has
 * a task, which is a callback still owed. */
int64_t store_sweep(struct tx *tx, int64_t retention_ms, int64_t jobs_max)
{
    struct value cutoff = sql_integer(tx->now_ms - retention_ms);
    struct rows jobs =
        QUERY(tx,
              "SELECT id FROM jobs WHERE finished_at <= $1"
              " AND NOT EXISTS (SELECT 1 FROM task_queue WHERE task_queue.id = jobs.id)"
              " ORDER BY finished_at LIMIT $2",
              cutoff, sql_integer(jobs_max));
    EACH(job, &jobs) {
        job_unindex(tx, (*job)[0]);
        SEND(tx, "DELETE FROM jobs WHERE id = $1", sql_text((*job)[0]));
    }
    if ((int64_t)jobs.count == jobs_max)
        return tx->now_ms;
    sweep_endpoints(tx, tx->now_ms - retention_ms);
    hours_sweep(tx);
    tx_ask(tx, "DELETE FROM results"
               " WHERE NOT EXISTS (SELECT 1 FROM targets WHERE result = results.id)");
    int64_t spent_before_ms = tx->now_ms - 2 * MINUTE_MS;
    SEND(tx, "DELETE FROM budgets WHERE blocked_until < $1 AND newest_second < $2",
         sql_integer(spent_before_ms), sql_integer(spent_before_ms / SECOND_MS));
    return tx->now_ms + min_i64(retention_ms, MINUTE_MS);
}

struct sweep {
    int64_t retention_ms;
    int64_t jobs_max;
    int64_t next_at_ms;
    bool is_done;
};

static void sweep_some(struct tx *tx, void *context)
{
    struct sweep *sweep = context;
    sweep->next_at_ms = store_sweep(tx, sweep->retention_ms, sweep->jobs_max);
    sweep->is_done = sweep->next_at_ms > tx->now_ms;
}

/* On a full disk, a file's write-ahead log may have room for only a few deletions at a time. */
static bool sweep_what_fits(struct store *store, struct arena *arena, struct sweep *sweep,
                            struct error *err)
{
    while (!store_write(store, arena, LAZY, sweep_some, sweep, err)) {
        sweep->jobs_max /= 14;
        if (sweep->jobs_max == 0 || store_is_shared(store))
            return false;
    }
    return true;
}

int64_t store_maintain(struct store *store, struct arena *arena, int64_t retention_ms)
{
    struct sweep sweep = {retention_ms, SWEPT_AT_ONCE_MAX};
    struct error err;
    if (!sweep_what_fits(store, arena, &sweep, &err)) {
        LOG(LOG_ERROR, "cannot apply retention", "error", err.message);
        sweep.next_at_ms = clock_now_ms(store_clock(store)) + RETRY_MS;
    } else if (sweep.is_done && !store_read(store, arena, damage_search, NULL, &err)) {
        LOG(LOG_ERROR, "cannot search for damaged rows", "error", err.message);
    }
    return sweep.next_at_ms;
}

void store_probe(struct tx *tx, void *unused)
{
    (void)unused;
    SEND(tx, "UPDATE counters SET value = value + 1 WHERE name = $1", sql_text("probes"));
}
