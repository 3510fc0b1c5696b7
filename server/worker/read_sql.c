/* Fetching facts from the SQL endpoint itself. */
#include "lakesync/jobs/sql_wait.h"
#include "lakesync/sql/catalog_cache.h"
#include "lakesync/worker/actions.h"

/* Between two looks at the catalogue, which must still find room in the quota. */
enum { PROCEDURE_CALLS_MAX = 5 };

static struct sql_endpoint endpoint_of(const struct target_work *work, const struct fabric *fabric)
{
    const struct target *target = work->target;
    return (struct sql_endpoint){fabric, work->step->engine->entropy, target->tenant, &target->ref,
                                 target->deadline_at_ms};
}

/* Only the new engine shows versions, and only there does the procedure do anything. */
static bool needs_procedure(const struct judged_table *table)
{
    const struct sql_fact *sql = &table->facts.sql;
    return table->verdict.need == NEED_SQL && table->verdict.outcome == OUTCOME_STALE &&
           (sql->version.known || sql->is_blocked) && !sql->procedure_was_called &&
           !text_equal(table->verdict.error.code, SCHEMA_BEHIND);
}

/* The calls only hurry the endpoint along, so a fault leaves them for the next time. */
static void call_procedure(const struct target_work *work)
{
    const struct step *step = work->step;
    struct target *target = work->target;
    struct session session = {step->engine, target->tenant, target->job_id, BUCKET_SQL};
    struct fabric fabric = session_fabric(&session);
    struct sql_endpoint endpoint = endpoint_of(work, &fabric);
    int calls = 0;
    EACH(table, &target->tables) {
        struct error err;
        if (!needs_procedure(table) || calls++ >= PROCEDURE_CALLS_MAX)
            continue;
        if (!catalog_cache_refresh_table(step->engine->catalog_cache, step->arena, &endpoint,
                                         table->facts.sql.listed_as, &err)) {
            step_log_fault("could not refresh a table's data", target->job_id, &err);
            return;
        }
        table->facts.sql.procedure_was_called = true;
        target->progress.sql.after_ms =
            max_i64(target->progress.sql.after_ms, step_moment(step).now_ms - 1);
    }
}

static bool is_unasked(const struct judged_table *table)
{
    /* Its outcome is still a pass if no answer so far has had all that it needs. */
    return table->verdict.need == NEED_SQL &&
           (table->facts.sql.state == FACT_NOT_ASKED || outcome_is_fresh(table->verdict.outcome));
}

/* Whether a table still lacks the check that the caller asked for. */
static bool owes_check(const struct target *target)
{
    EACH(table, &target->tables)
        if (is_unasked(table) && target->spec.verify == VERIFY_SQL)
            return true;
    return false;
}

/* A first answer and room in the quota are awaited for as long as the job has time. Otherwise the
 * tables stay as they were last seen, or as they are remembered, once the wait is over. */
static bool on_fault(const struct target_work *work, int64_t until_ms, struct error *err)
{
    struct target *target = work->target;
    struct moment moment = step_moment(work->step);
    if (err->fault == FAULT_PACED || err->fault == FAULT_THROTTLED || owes_check(target))
        until_ms = sql_wait_last_query_ms(&target->progress.sql, target->deadline_at_ms);
    step_log_fault("target met a fault", target->job_id, err);
    if (fault_is_temporary(err) && moment.now_ms < until_ms) {
        target_on_fault(work->step->arena, target, err, moment);
        target->not_before_ms = min_i64(until_ms, target->not_before_ms);
        return true;
    }
    if (owes_check(target) || (!fault_is_temporary(err) && target->spec.verify == VERIFY_SQL)) {
        err->fault = FAULT_LASTING;
        return cannot_verify(err);
    }
    target->progress.sql.is_over = true;
    EACH(table, &target->tables)
        if (is_unasked(table))
            table->facts.sql.state = FACT_UNAVAILABLE;
    return true;
}

static int64_t wait_until_ms(const struct target_work *work)
{
    return sql_wait_until_ms(&work->target->progress.sql, work->target->deadline_at_ms,
                             work->step->engine->settings->sql_wait_ms);
}

bool read_sql(const struct target_work *work, struct error *err)
{
    const struct step *step = work->step;
    struct target *target = work->target;
    struct sql_wait *wait = &target->progress.sql;
    if (wait->since_ms == 0)
        wait->since_ms = step_moment(step).now_ms;
    int64_t until_ms = wait_until_ms(work);
    if (target->spec.mode != MODE_CHECK)
        call_procedure(work);

    struct session session = {step->engine, target->tenant, target->job_id, BUCKET_SQL};
    struct fabric fabric = session_fabric(&session);
    struct sql_endpoint endpoint = endpoint_of(work, &fabric);
    struct sql_catalog catalog;
    struct texts with_columns = table_set_names_for_columns(step->arena, &target->tables);
    struct catalog_query query = {max_i64(wait->after_ms, target->created_at_ms),
                                  target->spec.create_test_tables ? TEST_TABLE_ROWS : 0,
                                  NAME_INDEX(&with_columns)};
    if (!catalog_cache_get(step->engine->catalog_cache, step->arena, &endpoint, &query, &catalog,
                           err))
        return on_fault(work, until_ms, err);
    table_set_take_catalog(step->arena, &target->tables, &catalog);
    /* Faults before the first answer do not use up the time that a table has to catch up. */
    if (wait->next_at_ms == 0) {
        wait->since_ms = max_i64(wait->since_ms, catalog.asked_at_ms);
        until_ms = wait_until_ms(work);
    }
    sql_wait_take_catalog(wait, catalog.asked_at_ms, until_ms, step_moment(step).now_ms);
    return true;
}
