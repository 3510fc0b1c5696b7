#include "lakesync/store/retention.h"

#include "lakesync/store/endpoints.h"
#include "lakesync/store/query.h"

enum { SWEPT_AT_ONCE_MAX = 200 };

static void sweep_endpoints(struct tx *tx, int64_t cutoff_ms)
{
#define IDLE_ENDPOINTS                                                        \
    "FROM endpoints WHERE kept_from <= $1 AND (kept_from <= $2 OR NOT EXISTS" \
    " (SELECT 1 FROM table_history h WHERE h.endpoint = endpoints.id AND h.failure > 0))"
    struct value cutoff = sql_integer(cutoff_ms);
    struct value failures_cutoff = sql_integer(cutoff_ms - FAILURES_KEPT_MS);
    SEND(tx, "DELETE FROM table_history WHERE endpoint IN (SELECT id " IDLE_ENDPOINTS ")", cutoff,
         failures_cutoff);
    SEND(tx, "DELETE " IDLE_ENDPOINTS, cutoff, failures_cutoff);
}

/* Targets, refreshes and tasks delete themselves when their work is done. A job stays while it has
 * a task, which is a callback still owed. */
int64_t store_sweep(struct tx *tx, int64_t retention_ms)
{
    struct value cutoff = sql_integer(tx->now_ms - retention_ms);
    struct rows jobs =
        QUERY(tx,
              "SELECT id FROM jobs WHERE finished_at <= $1"
              " AND NOT EXISTS (SELECT 1 FROM task_queue WHERE task_queue.id = jobs.id)"
              " ORDER BY finished_at LIMIT $2",
              cutoff, sql_integer(SWEPT_AT_ONCE_MAX));
    EACH(job, &jobs) {
        SEND(tx, "DELETE FROM job_workspaces WHERE job_id = $1", sql_text((*job)[0]));
        SEND(tx, "DELETE FROM jobs WHERE id = $1", sql_text((*job)[0]));
    }
    if (jobs.count == SWEPT_AT_ONCE_MAX)
        return tx->now_ms;
    sweep_endpoints(tx, tx->now_ms - retention_ms);
    tx_ask(tx, "DELETE FROM results"
               " WHERE NOT EXISTS (SELECT 1 FROM targets WHERE result = results.id)");
    int64_t spent_before_ms = tx->now_ms - 2 * MINUTE_MS;
    SEND(tx, "DELETE FROM budgets WHERE blocked_until < $1 AND newest_second < $2",
         sql_integer(spent_before_ms), sql_integer(spent_before_ms / SECOND_MS));
    return tx->now_ms + min_i64(retention_ms, 10 * MINUTE_MS);
}

void store_probe(struct tx *tx, void *unused)
{
    (void)unused;
    SEND(tx, "UPDATE counters SET value = value + 1 WHERE name = $1", sql_text("probes"));
}
