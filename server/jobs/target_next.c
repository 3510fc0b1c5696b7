#include "lakesync/jobs/target_next.h"

#include "lakesync/base/time.h"
#include "lakesync/jobs/target_end.h"

enum { DOUBTS_MAX = 2 };
#define OTHER_READERS_WAIT_MS (2 * SECOND_MS)

static bool awaits_all_tables(const struct target *target)
{
    return target->spec.tables.count == 0 && !target->progress.has_full_report;
}

/* A listing that shows no table at all may have looked in the wrong place. */
static bool can_do_without_full_report(const struct target *target)
{
    bool has_table = false;
    EACH(table, &target->tables) {
        if (table->verdict.need == NEED_FULL_REFRESH)
            return false;
        has_table = has_table || table_has_log(&table->facts);
    }
    return has_table && !target->progress.unlisted_schema;
}

static bool lacks_full_report(const struct target *target)
{
    enum judge_mode mode = target->spec.mode;
    return awaits_all_tables(target) &&
           (mode == MODE_SYNC ||
            (mode == MODE_ONLY_CHANGED && !can_do_without_full_report(target)));
}

static enum table_need greatest_need(const struct target *target)
{
    enum table_need need = lacks_full_report(target) ? NEED_REFRESH : NEED_NOTHING;
    EACH(table, &target->tables)
        need = table->verdict.need > need ? table->verdict.need : need;
    return need;
}

struct target_plan target_next(const struct target *target, int64_t now_ms)
{
    const struct target_progress *progress = &target->progress;
    int64_t at_ms = max_i64(now_ms, target->not_before_ms);
    if (status_is_final(target->status))
        return (struct target_plan){STAGE_DONE, ACTION_NONE, now_ms};
    if (!target->is_resolved)
        return (struct target_plan){STAGE_RESOLVING, ACTION_RESOLVE, at_ms};
    if (target->spec.create_test_tables && progress->test_timestamp_us == 0)
        return (struct target_plan){STAGE_PREPARING, ACTION_WRITE_TEST_TABLES, at_ms};
    if (target->spec.skip_refresh)
        return (struct target_plan){STAGE_PREPARING, ACTION_CONCLUDE, now_ms};
    if (target->spec.verify > VERIFY_FABRIC && !progress->has_listed_folders)
        return (struct target_plan){STAGE_PREPARING, ACTION_LIST_FOLDERS, at_ms};

    enum table_need need = greatest_need(target);
    if (need_is_delta(need))
        return (struct target_plan){progress->has_report ? STAGE_VERIFYING : STAGE_PREPARING,
                                    ACTION_READ_DELTA, at_ms};
    if (need_is_refresh(need))
        return (struct target_plan){
            STAGE_WAITING, ACTION_JOIN_QUEUE,
            max_i64(now_ms, need == NEED_RETRY ? progress->table_retry_at_ms : 0)};
    if (need == NEED_SQL)
        return (struct target_plan){STAGE_VERIFYING, ACTION_READ_SQL,
                                    max_i64(at_ms, progress->sql.next_at_ms)};
    if (target->spec.verify > VERIFY_FABRIC && !progress->has_read_mirror &&
        text_equal(target->ref.item_type, "MirroredDatabase"))
        return (struct target_plan){STAGE_VERIFYING, ACTION_READ_MIRROR, at_ms};
    return (struct target_plan){STAGE_VERIFYING, ACTION_CONCLUDE, now_ms};
}

struct target_plan target_advance(struct arena *arena, struct target *target, int64_t now_ms)
{
    if (target->status == STATUS_QUEUED)
        target->status = STATUS_RUNNING;
    struct target_plan plan = target_next(target, now_ms);
    if (plan.action == ACTION_CONCLUDE) {
        target_conclude(arena, target);
        plan = target_next(target, now_ms);
    }
    target->stage = plan.stage;
    target->progress.asks_sql = plan.action == ACTION_READ_SQL;
    return plan;
}

struct check_policy target_policy(const struct target *target, const struct endpoint *endpoint,
                                  int64_t now_ms)
{
    return (struct check_policy){
        .verify = target->spec.verify,
        .min_evidence = target->spec.min_evidence,
        .needs_schema = target->spec.fail_on_findings,
        .recreates = target->spec.recreate_tables,
        .test_timestamp_us = target->progress.test_timestamp_us,
        .sql_wait_is_over = target->progress.sql.is_over || target->spec.mode == MODE_CHECK,
        .newest_refresh = endpoint->newest_refresh,
        .lost_refresh = endpoint->lost_refresh,
        .now_ms = now_ms,
        .mode = target->spec.mode,
        .accepted_at_ms = target->created_at_ms,
        .max_lag_ms = target->spec.max_lag_ms,
        .has_endpoint_fault = endpoint->health.fault.code,
    };
}

static bool add_to_scope(struct arena *arena, struct scope *scope, const struct target *target,
                         const struct table_key *key)
{
    return key->parts.name &&
           scope_add_table(arena, scope,
                           table_name_qualify(key->parts, target->ref.default_schema));
}

/* The next batch of named tables that are still to be recreated. */
static struct scope next_recreate(struct arena *arena, const struct target *target)
{
    struct scope batch = {.recreate = true};
    EACH(table, &target->tables)
        if (table->verdict.need == NEED_REFRESH && table->facts.is_named &&
            !add_to_scope(arena, &batch, target, &table->facts.key))
            break;
    return batch;
}

static struct scope next_scope(struct arena *arena, const struct target *target)
{
    if (lacks_full_report(target))
        return (struct scope){.all = true, .recreate = target->spec.recreate_tables};
    struct scope scope =
        target->spec.recreate_tables ? next_recreate(arena, target) : (struct scope){0};
    if (scope.tables.count > 0)
        return scope;
    scope.recreate = false;
    EACH(table, &target->tables)
        if (need_is_refresh(table->verdict.need) &&
            (target->progress.needs_full_refresh || table->verdict.need == NEED_FULL_REFRESH ||
             !add_to_scope(arena, &scope, target, &table->facts.key)))
            return (struct scope){.all = true};
    scope.all = scope.tables.count == 0;
    return scope;
}

struct refresh_need target_refresh_need(struct arena *arena, const struct target *target,
                                        int64_t now_ms)
{
    bool has_just_read = target->progress.has_listed_folders && !target->progress.has_report;
    return (struct refresh_need){next_scope(arena, target), target->deadline_at_ms,
                                 has_just_read ? now_ms + OTHER_READERS_WAIT_MS : 0,
                                 target->spec.yields};
}

int64_t target_reads_after_ms(const struct target *target)
{
    if (target->spec.create_test_tables)
        return TIME_NEVER; /* Another job's read may have come before this one's write. */
    const struct attempts *attempts = &target->attempts;
    return max_i64(max_i64(target->created_at_ms, target->look_up_after_ms),
                   attempts->count > 0 ? attempts->items[attempts->count - 1].finished_at_ms : 0);
}

/* A doubtful fault may mean that the item has moved, so it is looked up again. */
static void on_lasting_fault(struct arena *arena, struct target *target, enum fault fault,
                             struct problem error, struct moment moment)
{
    if (fault != FAULT_DOUBTFUL || target->doubts == DOUBTS_MAX) {
        error.message =
            text_format(arena, "%s: %s", target_full_label(arena, target), error.message);
        target_fail(arena, target, error);
        return;
    }
    target->is_resolved = false;
    target->look_up_after_ms = moment.now_ms;
    target->not_before_ms = moment.now_ms + backoff_ms(target->doubts++, moment.random);
}

void target_on_fault(struct arena *arena, struct target *target, const struct error *fault,
                     struct moment moment)
{
    /* Taking turns with other jobs has no cause, and is no fault to tell of. */
    if (fault->fault != FAULT_PACED || (!target->last_fault.code && fault->cause[0]))
        target->last_fault = problem_from_fault(arena, fault);
    if (fault_is_temporary(fault))
        target->not_before_ms = fault_retry_at_ms(fault, &target->retries, moment);
    else
        on_lasting_fault(arena, target, fault->fault, problem_from_error(arena, fault), moment);
}

/* After a temporary one, backing off is the endpoint's business. */
static void take_fault(struct arena *arena, struct target *target,
                       const struct refresh_result *result, struct moment moment)
{
    target->last_fault = result->attempt.fault;
    /* One caller's table name must not fail the others. A recreate has no wider form to fall to. */
    if (result->fault == FAULT_INVALID && !result->scope.all && !result->scope.recreate)
        target->progress.needs_full_refresh = true;
    else if (!fault_class_is_temporary(result->fault))
        on_lasting_fault(arena, target, result->fault, result->error, moment);
}

static void warn_not_recreated(struct arena *arena, struct target *target,
                               const struct refresh_result *result)
{
    EACH(table, &target->tables) {
        const struct table_facts *facts = &table->facts;
        const char *why = NULL;
        if (!table_is_reported(facts))
            why = result->scope.all ? NULL : "Fabric found no table of exactly that name";
        else if (facts->report.row.state == ROW_FAILURE)
            why = "it failed, and a further try only syncs it";
        else if (facts->report.row.state == ROW_NOT_RUN)
            why = "Fabric passed over it";
        if (why && facts->report.refresh == result->number)
            target_warn(arena, target, "not_recreated",
                        text_format(arena, "%s was not recreated: %s", facts->key.name, why));
    }
}

static bool has_retry(const struct table_set *tables)
{
    EACH(table, tables)
        if (table->verdict.need == NEED_RETRY)
            return true;
    return false;
}

int64_t target_take_result(struct arena *arena, struct target *target,
                           const struct refresh_result *result, const struct endpoint *endpoint,
                           struct moment moment)
{
    bool has_fault = result->attempt.fault.code;
    if (!has_fault || result->fault != FAULT_PACED)
        target_add_attempt(arena, target, result->attempt);
    if (has_fault) {
        take_fault(arena, target, result, moment);
        return 0;
    }
    struct target_progress *progress = &target->progress;
    bool is_first_full = awaits_all_tables(target) && result->scope.all;
    progress->has_report = true;
    progress->has_full_report = progress->has_full_report || is_first_full;
    progress->table_retries += has_retry(&target->tables);
    progress->table_retry_at_ms =
        moment.now_ms + backoff_ms(progress->table_retries, moment.random);
    progress->sql = (struct sql_wait){.after_ms = result->attempt.finished_at_ms};
    struct reported_refresh refresh = {result->number, &result->scope, &result->report,
                                       &endpoint->runs};
    table_set_take_report(arena, &target->tables, &refresh,
                          is_first_full ? TABLES_OPEN : TABLES_FIXED);
    if (result->scope.recreate)
        warn_not_recreated(arena, target, result);
    return is_first_full ? result->number : 0;
}
