#include "lakesync/jobs/target_end.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lakesync/base/time.h"
#include "lakesync/jobs/job.h"
#include "lakesync/jobs/target_findings.h"
#include "lakesync/jobs/target_next.h"
#include "lakesync/tables/judge.h"
#include "lakesync/tables/lag.h"

enum { NAMED_IN_MESSAGE_MAX = 5 };

const char *target_full_label(struct arena *arena, const struct target *target)
{
    struct endpoint_ref ref = target->ref;
    ref.workspace_name = text_or(ref.workspace_name, target->spec.workspace);
    ref.name = target_label(target);
    return endpoint_label(arena, &ref);
}

static bool is_problem(const struct table_result *result)
{
    return !outcome_is_fresh(result->outcome) && !result->ignored && !result->is_within_lag;
}

/* Problems, then others that are not fresh, then the fresh tables. */
static int rank_of(const struct table_result *result)
{
    if (outcome_is_fresh(result->outcome))
        return 2;
    return is_problem(result) ? 0 : 1;
}

static int compare_results(const void *left, const void *right)
{
    const struct table_result *a = left;
    const struct table_result *b = right;
    int order = rank_of(a) - rank_of(b);
    return order != 0 ? order : strcmp(a->name, b->name);
}

/* A table that was still being checked is left out, unless it had already failed a refresh. */
static bool has_result(const struct table_verdict *verdict)
{
    return verdict->need == NEED_NOTHING
               ? verdict->outcome != OUTCOME_NONE
               : outcome_is_failure(verdict->outcome) && verdict->need != NEED_SQL;
}

static struct table_result result_of(const struct judged_table *table)
{
    const struct table_facts *facts = &table->facts;
    const struct report_row *row = &facts->report.row;
    struct table_result result = {
        .name = facts->key.name,
        .outcome = table->verdict.outcome,
        .evidence = table->verdict.evidence,
        .ignored = facts->is_ignored,
        .fabric_status = table_is_reported(facts) ? row->status : NULL,
        .engine = row->engine != ENGINE_UNKNOWN ? sync_engine_names[row->engine] : NULL,
        .last_synced_at_ms = row->last_synced_at_ms,
        .delta_version = {table_has_log(facts), facts->delta.head.commit.version},
        .endpoint_version = facts->sql.version,
        .error = table->verdict.error,
        .is_within_lag = table->verdict.is_within_lag,
    };
    /* A target that is cut short has not loaded its histories. */
    if (!outcome_is_fresh(result.outcome) && facts->history && table_has_log(facts))
        result.behind_since_ms = table_behind_since_ms(facts, TIME_NEVER);
    if (is_problem(&result))
        result.error.hint = table_hint(facts, &table->verdict);
    return result;
}

/* Problems first, and only once a table that the caller named in two spellings. */
static struct table_results results_of(struct arena *arena, const struct table_set *tables)
{
    struct table_results results = {arena_alloc(arena, tables->count * sizeof *results.items)};
    EACH(table, tables)
        if (has_result(&table->verdict))
            results.items[results.count++] = result_of(table);
    qsort(results.items, results.count, sizeof *results.items, compare_results);
    size_t kept = 0;
    EACH(result, &results)
        if (kept == 0 || !text_equal(result->name, results.items[kept - 1].name))
            results.items[kept++] = *result;
    results.count = results.capacity = kept;
    return results;
}

/* This bounds what a job of many large targets holds while it runs. Problems get more room. */
static void cut_to_share(struct table_results *results, int64_t siblings)
{
    enum { ROW_SIZE_MIN = 150, PROBLEM_SHARES = 4 };
    size_t size = 0;
    for (size_t i = 0; i < results->count; i++) {
        const struct table_result *result = &results->items[i];
        size += ROW_SIZE_MIN + strlen(result->name) + strlen(text_or(result->error.message, ""));
        int64_t sharers = siblings / (is_problem(result) ? PROBLEM_SHARES : 1);
        if (size > JOB_SIZE_MAX / (size_t)max_i64(sharers, 1))
            results->count = i;
    }
}

static void warn_of_unknowns(struct arena *arena, struct target *target,
                             const struct judged_table *table)
{
    const struct table_schema *schema = table->facts.delta.schema;
    if (table->verdict.warning && table->verdict.need == NEED_NOTHING)
        target_warn(arena, target, "freshness_unknown", table->verdict.warning);
    if (schema && schema->state == FACT_UNAVAILABLE)
        target_warn(
            arena, target, "schema_unknown",
            text_format(
                arena,
                "the schema of %s cannot be read, so its columns and features were not checked: %s",
                table->facts.key.name, schema->trouble));
}

/* Gives how many findings count against the target. */
static int64_t sum_up(struct arena *arena, struct target *target)
{
    EACH(table, &target->tables)
        if (!table->facts.is_ignored)
            warn_of_unknowns(arena, target, table);
    target->results = results_of(arena, &target->tables);
    EACH(result, &target->results) {
        target->summary.tables++;
        target->summary.within_lag += result->is_within_lag;
        ++*(result->ignored ? &target->summary.ignored : &target->summary.of[result->outcome]);
    }
    return target_gather_findings(arena, target);
}

static void end(struct arena *arena, struct target *target, enum status status,
                struct problem error)
{
    cut_to_share(&target->results, target->siblings);
    target_cut_findings(target);
    target->status = status;
    target->error = error;
    target_keep_outline(target);
    target_advance(arena, target, 0);
}

static int64_t count_problems(const struct summary *summary)
{
    return summary->tables - summary->ignored - summary->within_lag -
           summary->of[OUTCOME_REFRESHED] - summary->of[OUTCOME_UNCHANGED];
}

static const struct finding *cause_of(const struct target *target,
                                      const struct table_result *result)
{
    EACH(finding, &target->findings)
        if (finding->is_cause && text_equal_nocase(finding->table, result->name))
            return finding;
    return NULL;
}

static const char *suggestion_for(const struct target *target, const struct table_result *result)
{
    EACH(table, &target->tables)
        if (text_equal(table->facts.key.name, result->name))
            return table->facts.report.suggestion;
    return NULL;
}

static const char *hint_of(struct arena *arena, const struct finding *finding)
{
    return text_format(arena, "%s%s%s %s", text_or(finding->table, ""), finding->table ? ": " : "",
                       finding->message, finding->hint);
}

static struct problem describe_failure(struct arena *arena, const struct target *target)
{
    int64_t count = count_problems(&target->summary);
    int64_t named = min_i64(count, NAMED_IN_MESSAGE_MAX);
    const char *hint = NULL;
    struct buffer message = {.arena = arena};
    buffer_format(&message, "%d of %d tables in %s %s", (int)count, (int)target->summary.tables,
                  target_full_label(arena, target),
                  count == target->summary.of[OUTCOME_UNVERIFIED] || target->spec.mode == MODE_CHECK
                      ? "could not be shown to be fresh"
                      : "failed to sync");
    for (int64_t i = 0; i < named; i++) {
        const struct table_result *result = &target->results.items[i];
        const struct finding *cause = cause_of(target, result);
        buffer_format(&message, "%s %s (%s", i == 0 ? ":" : ",", result->name,
                      result->outcome == OUTCOME_FAILED ? result->error.code
                                                        : outcome_names[result->outcome]);
        if (cause)
            buffer_format(&message, "; %s %s", cause->code, cause->subject);
        else
            buffer_add_text(&message, suggestion_for(target, result));
        if (cause && !hint)
            hint = hint_of(arena, cause);
        buffer_add_text(&message, ")");
    }
    if (count > named)
        buffer_format(&message, " and %d more", (int)(count - named));
    return (struct problem){error_code_name(ERROR_TABLES_FAILED), message.data,
                            text_or(hint, target->results.items->error.hint)};
}

static struct problem describe_findings(struct arena *arena, const struct target *target,
                                        int64_t count)
{
    int64_t named = min_i64(min_i64(count, NAMED_IN_MESSAGE_MAX), (int64_t)target->findings.count);
    struct buffer message = {.arena = arena};
    buffer_format(&message, "fail_on_findings is set, and %s has %" PRId64 " finding%s",
                  target_full_label(arena, target), count, count == 1 ? "" : "s");
    for (int64_t i = 0; i < named; i++) {
        const struct finding *finding = &target->findings.items[i];
        buffer_format(&message, "%s %s (%s %s)", i == 0 ? ":" : ",",
                      text_or(finding->table, target_full_label(arena, target)), finding->code,
                      finding->subject);
    }
    if (count > named)
        buffer_format(&message, " and %" PRId64 " more", count - named);
    return (struct problem){error_code_name(ERROR_TABLES_INCOMPATIBLE), message.data,
                            hint_of(arena, target->findings.items)};
}

struct problem target_findings_error(struct arena *arena, struct target *target)
{
    int64_t count = target_gather_findings(arena, target);
    return count > 0 ? describe_findings(arena, target, count) : (struct problem){0};
}

void target_conclude(struct arena *arena, struct target *target)
{
    if (target->spec.skip_refresh)
        target_warn(arena, target, "not_refreshed",
                    "the test tables were written, but the SQL endpoint was not refreshed");
    int64_t findings = sum_up(arena, target);
    if (target->spec.mode == MODE_CHECK && target->summary.tables == 0)
        target_warn(arena, target, "freshness_unknown",
                    "OneLake shows no Delta table in it, so nothing was checked");
    if (count_problems(&target->summary) > 0)
        end(arena, target, STATUS_FAILED, describe_failure(arena, target));
    else if (target->spec.fail_on_findings && findings > 0)
        end(arena, target, STATUS_FAILED, describe_findings(arena, target, findings));
    else
        end(arena, target, STATUS_SUCCEEDED, (struct problem){0});
}

void target_fail(struct arena *arena, struct target *target, struct problem error)
{
    sum_up(arena, target);
    end(arena, target, STATUS_FAILED, error);
}

void target_time_out(struct arena *arena, struct target *target)
{
    static const char *const awaited[] = {
        [STAGE_RESOLVING] = "Fabric to name its SQL endpoint",
        [STAGE_PREPARING] = "OneLake",
        [STAGE_WAITING] = "a refresh to start",
        [STAGE_REFRESHING] = "Fabric to finish the refresh",
        [STAGE_VERIFYING] = "evidence that the endpoint has caught up",
    };
    struct error err;
    error_format(&err, ERROR_TIMEOUT, "%s timed out after %" PRId64 " s, waiting for %s",
                 target_full_label(arena, target),
                 (target->deadline_at_ms - target->created_at_ms) / SECOND_MS,
                 target->is_parked
                     ? "a refresh to start, behind others in its workspace, which may "
                       "run only LAKESYNC_WORKSPACE_CONCURRENCY at once"
                     : awaited[target->stage]);
    if (target->is_parked)
        err.hint = "Raise timeout_seconds or the service's LAKESYNC_WORKSPACE_CONCURRENCY, or sync "
                   "fewer items of the workspace at once.";
    struct problem problem = problem_from_error(arena, &err);
    if (target->last_fault.code)
        problem.message =
            text_format(arena, "%s. Last fault: %s", err.message, target->last_fault.message);
    target_fail(arena, target, problem);
}

void target_cancel(struct arena *arena, struct target *target)
{
    struct error err;
    error_format(&err, ERROR_CANCELED, "the job was canceled before %s had synced",
                 target_full_label(arena, target));
    sum_up(arena, target);
    end(arena, target, STATUS_CANCELED, problem_from_error(arena, &err));
}

void target_end_damaged(struct arena *arena, struct target *target)
{
    struct error err;
    error_format(&err, ERROR_STORE_DAMAGED,
                 "a row of the job in lakesync's database was damaged, so %s has no verdict",
                 target_full_label(arena, target));
    target_fail(arena, target, problem_from_error(arena, &err));
}
