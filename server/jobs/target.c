#include "lakesync/jobs/target.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lakesync/base/time.h"
#include "lakesync/jobs/job.h"

enum { ATTEMPTS_MAX = 10, WARNINGS_MAX = 20 };

bool status_is_final(enum status status)
{
    return status >= STATUS_SUCCEEDED;
}

static bool is_fresh(const struct table_result *table)
{
    return table->outcome == OUTCOME_REFRESHED || table->outcome == OUTCOME_UNCHANGED;
}

bool table_is_problem(const struct table_result *table)
{
    return !is_fresh(table) && !table->ignored;
}

const char *target_label(const struct target *target)
{
    return text_or(target->ref.name, target->spec.item);
}

void target_warn(struct arena *arena, struct target *target, const char *code, const char *message)
{
    if (target->warnings.count < WARNINGS_MAX)
        LIST_ADD(arena, &target->warnings, (struct problem){code, message});
}

void target_add_attempt(struct arena *arena, struct target *target, struct attempt attempt)
{
    struct attempts *attempts = &target->attempts;
    if (attempts->count == ATTEMPTS_MAX)
        memmove(attempts->items, attempts->items + 1, --attempts->count * sizeof attempt);
    LIST_ADD(arena, attempts, attempt);
}

/* Problems, then ignored ones, then the fresh tables. */
static int rank_of(const struct table_result *table)
{
    if (is_fresh(table))
        return 2;
    return table->ignored ? 1 : 0;
}

static int compare_tables(const void *left, const void *right)
{
    const struct table_result *a = left;
    const struct table_result *b = right;
    int order = rank_of(a) - rank_of(b);
    return order != 0 ? order : strcmp(a->name, b->name);
}

/* Leaves out tables that were not judged to the end, and a table that the caller named twice. */
static void sort_tables(struct table_results *tables)
{
    if (tables->count > 1)
        qsort(tables->items, tables->count, sizeof *tables->items, compare_tables);
    size_t kept = 0;
    EACH(table, tables)
        if (table->outcome != OUTCOME_PENDING && !table->awaits_sql &&
            !(table->is_in_doubt && is_fresh(table)) &&
            (kept == 0 || !text_equal(table->name, tables->items[kept - 1].name)))
            tables->items[kept++] = *table;
    tables->count = kept;
}

/* This bounds what a job of many large targets holds while it runs. Problems get more room. */
static void cut_to_share(struct table_results *tables, int64_t siblings)
{
    enum { ROW_SIZE_MIN = 150, PROBLEM_SHARES = 4 };
    size_t size = 0;
    for (size_t i = 0; i < tables->count; i++) {
        const struct table_result *table = &tables->items[i];
        size += ROW_SIZE_MIN + strlen(table->name) + strlen(text_or(table->error.message, ""));
        int64_t sharers = siblings / (table_is_problem(table) ? PROBLEM_SHARES : 1);
        if (size > JOB_SIZE_MAX / (size_t)max_i64(sharers, 1))
            tables->count = i;
    }
}

void target_keep_outline(struct target *target)
{
    target->spec.tables = target->spec.ignore_tables = (struct table_names){0};
    target->heads = (struct heads){0};
    if (target->stage != STAGE_DONE)
        target->tables = (struct table_results){0};
}

void target_end(struct target *target, enum status status, struct problem error)
{
    target->stage = STAGE_DONE;
    target->status = status;
    target->error = error;
    target_keep_outline(target);
    sort_tables(&target->tables);
    EACH(table, &target->tables) {
        target->summary.tables++;
        ++*(table->ignored ? &target->summary.ignored : &target->summary.of[table->outcome]);
    }
    cut_to_share(&target->tables, target->siblings);
}

void target_fail(struct arena *arena, struct target *target, const struct error *err)
{
    target_end(target, STATUS_FAILED, problem_from_error(arena, err));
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
                 target_label(target), (target->deadline_at_ms - target->created_at_ms) / SECOND_MS,
                 awaited[target->stage]);
    struct problem problem = problem_from_error(arena, &err);
    if (target->last_fault.code)
        problem.message =
            text_format(arena, "%s. Last fault: %s", err.message, target->last_fault.message);
    target_end(target, STATUS_FAILED, problem);
}

void target_cancel(struct arena *arena, struct target *target)
{
    struct error err;
    error_format(&err, ERROR_CANCELED, "the job was canceled before %s had synced",
                 target_label(target));
    target_end(target, STATUS_CANCELED, problem_from_error(arena, &err));
}
