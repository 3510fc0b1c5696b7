#include "lakesync/refresh/endpoint.h"

#include <stdlib.h>
#include <string.h>

#include "lakesync/base/time.h"

enum { RUNS_MAX = 20 };
#define CLOCK_LEAD_MAX_MS (15 * MINUTE_MS) /* Of Fabric's clock over ours. */

static const struct field failing_fields[] = {
    FIELD("name", struct failing_table, name),
    {"since", FIELD_TIME, offsetof(struct failing_table, since_ms)},
    {"last_synced_at", FIELD_TIME, offsetof(struct failing_table, last_synced_at_ms)},
    FIELD("_covered_until", struct failing_table, covered_until_ms),
    FIELD("_failed_at", struct failing_table, failed_at_ms),
    {"error", FIELD_OBJECT, offsetof(struct failing_table, error), &remark_shape},
};
static const struct shape failing_shape = SHAPE(struct failing_table, failing_fields);

static const struct field run_fields[] = {
    FIELD("duration_ms", struct past_run, duration_ms),
    FIELD("full", struct past_run, was_full),
    FIELD("_synced_at", struct past_run, synced_at_ms),
};
static const struct shape run_shape = SHAPE(struct past_run, run_fields);

static const struct field endpoint_fields[] = {
    {"place", FIELD_INLINE, offsetof(struct endpoint, ref), &endpoint_ref_shape},
    FIELD("tenant_id", struct endpoint, tenant),
    {"last_success_at", FIELD_TIME, offsetof(struct endpoint, last_success_at_ms)},
    {"recent_refreshes", FIELD_LIST, offsetof(struct endpoint, runs), &run_shape},
    {"failing_tables", FIELD_LIST, offsetof(struct endpoint, failing), &failing_shape},
    FIELD("_unseen_refresh_at", struct endpoint, unseen_refresh_at_ms),
};
const struct shape endpoint_shape = SHAPE(struct endpoint, endpoint_fields);

static int compare_failing(const void *a, const void *b)
{
    return strcmp(((const struct failing_table *)a)->name, ((const struct failing_table *)b)->name);
}

const struct failing_table *endpoint_find_failing(const struct endpoint *endpoint, const char *name)
{
    const struct failing_tables *failing = &endpoint->failing;
    if (failing->count == 0)
        return NULL;
    return bsearch(&(struct failing_table){.name = name}, failing->items, failing->count,
                   sizeof *failing->items, compare_failing);
}

static void set_failing(struct endpoint *endpoint, struct failing_tables failing)
{
    if (failing.count > 1)
        qsort(failing.items, failing.count, sizeof *failing.items, compare_failing);
    endpoint->failing = failing;
}

void endpoint_add_failing(struct arena *arena, struct endpoint *endpoint,
                          const struct failing_tables *tables)
{
    struct failing_tables failing = endpoint->failing;
    EACH(table, tables)
        if (!endpoint_find_failing(endpoint, table->name))
            LIST_ADD(arena, &failing, *table);
    set_failing(endpoint, failing);
}

bool endpoint_may_hide_failure(const struct endpoint *endpoint, int64_t last_synced_at_ms)
{
    return endpoint->unseen_refresh_at_ms != 0 &&
           last_synced_at_ms < endpoint->unseen_refresh_at_ms + CLOCK_LEAD_MAX_MS;
}

int64_t endpoint_covered_until_ms(const struct endpoint *endpoint, int64_t last_synced_at_ms)
{
    EACH(run, &endpoint->runs)
        if (run->synced_at_ms >= last_synced_at_ms)
            return clamp_i64(run->synced_at_ms - run->duration_ms, 0, last_synced_at_ms);
    return last_synced_at_ms;
}

void endpoint_pardon(struct endpoint *endpoint, const char *name, int64_t as_of_ms)
{
    struct failing_tables *failing = &endpoint->failing;
    const struct failing_table *table = endpoint_find_failing(endpoint, name);
    if (!table || table->failed_at_ms > as_of_ms)
        return;
    size_t ref = (size_t)(table - failing->items);
    memmove(failing->items + ref, table + 1, (--failing->count - ref) * sizeof *table);
}

static bool is_new_failure(const struct report_row *row, const struct scope *scope)
{
    /* A name that Fabric cannot find may be the caller's slip, unless it has synced before. */
    return row && row->state == ROW_FAILURE &&
           (!report_row_is_unfound(row, scope) || row->last_synced_at_ms > 0);
}

static bool has_recovered(const struct failing_table *table, const struct report_row *row)
{
    if (!row) /* Only OneLake can tell whether it is gone. */
        return false;
    /* If the failure came without a sync time, only a sync after it counts as a move. */
    int64_t known_ms = table->last_synced_at_ms ? table->last_synced_at_ms : table->failed_at_ms;
    return row->state == ROW_SUCCESS ||
           (row->state == ROW_NOT_RUN && row->last_synced_at_ms > known_ms);
}

static void learn_failures(struct arena *arena, struct endpoint *endpoint,
                           const struct scope *scope, const struct report *report, int64_t now_ms)
{
    struct failing_tables failing = {0};
    EACH(table, &endpoint->failing) {
        const struct report_row *row = report_find(report, table->name);
        if (!is_new_failure(row, scope) && !has_recovered(table, row))
            LIST_ADD(arena, &failing, *table);
    }
    EACH(row, report) {
        if (!is_new_failure(row, scope))
            continue;
        const struct failing_table *before = endpoint_find_failing(endpoint, row->name);
        bool is_same_sync = before && before->last_synced_at_ms == row->last_synced_at_ms;
        LIST_ADD(arena, &failing,
                 (struct failing_table){
                     .name = row->name,
                     .since_ms = before ? before->since_ms : now_ms,
                     .last_synced_at_ms = row->last_synced_at_ms,
                     .covered_until_ms =
                         is_same_sync ? before->covered_until_ms
                                      : endpoint_covered_until_ms(endpoint, row->last_synced_at_ms),
                     .failed_at_ms = now_ms,
                     .error = row->error,
                 });
    }
    set_failing(endpoint, failing);
}

void endpoint_learn(struct arena *arena, struct endpoint *endpoint, const struct scope *scope,
                    const struct report *report, int64_t duration_ms, int64_t now_ms)
{
    learn_failures(arena, endpoint, scope, report, now_ms);
    struct past_runs *runs = &endpoint->runs;
    if (runs->count == RUNS_MAX)
        memmove(runs->items, runs->items + 1, --runs->count * sizeof *runs->items);
    struct past_run run = {duration_ms, scope->all};
    EACH(row, report)
        if (row->state == ROW_SUCCESS)
            run.synced_at_ms = max_i64(run.synced_at_ms, row->last_synced_at_ms);
    LIST_ADD(arena, runs, run);
}

static int compare_durations(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

int64_t endpoint_usual_duration_ms(const struct endpoint *endpoint)
{
    int64_t durations_ms[RUNS_MAX] = {0};
    size_t count = 0;
    for (; count < endpoint->runs.count && count < RUNS_MAX; count++)
        durations_ms[count] = endpoint->runs.items[count].duration_ms;
    qsort(durations_ms, count, sizeof *durations_ms, compare_durations);
    return durations_ms[count / 2];
}
