#include "lakesync/tables/past_runs.h"

#include <stdlib.h>
#include <string.h>

enum { RUNS_MAX = 20 };

static const struct field fields[] = {
    FIELD("duration_ms", struct past_run, duration_ms),
    FIELD("full", struct past_run, was_full),
    FIELD("_synced_at", struct past_run, synced_at_ms),
};
const struct shape past_run_shape = SHAPE(struct past_run, fields);

void past_runs_add(struct arena *arena, struct past_runs *runs, const struct scope *scope,
                   const struct report *report, int64_t duration_ms)
{
    if (runs->count == RUNS_MAX)
        memmove(runs->items, runs->items + 1, --runs->count * sizeof *runs->items);
    struct past_run run = {duration_ms, scope->all};
    EACH(row, report)
        if (row->state == ROW_SUCCESS)
            run.synced_at_ms = max_i64(run.synced_at_ms, row->last_synced_at_ms);
    LIST_ADD(arena, runs, run);
}

int64_t past_runs_covered_until_ms(const struct past_runs *runs, int64_t last_synced_at_ms)
{
    EACH(run, runs)
        if (run->synced_at_ms >= last_synced_at_ms)
            return clamp_i64(run->synced_at_ms - run->duration_ms, 0, last_synced_at_ms);
    return last_synced_at_ms;
}

static int compare_durations(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

int64_t past_runs_usual_duration_ms(const struct past_runs *runs)
{
    int64_t durations_ms[RUNS_MAX] = {0};
    size_t count = 0;
    for (; count < runs->count && count < RUNS_MAX; count++)
        durations_ms[count] = runs->items[count].duration_ms;
    qsort(durations_ms, count, sizeof *durations_ms, compare_durations);
    return durations_ms[count / 2];
}
