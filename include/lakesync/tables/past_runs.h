/* An endpoint's last few refreshes. */
#pragma once
#include "lakesync/tables/report.h"

struct past_run {
    int64_t duration_ms;
    bool was_full;
    int64_t synced_at_ms; /* The latest of its tables' syncs, by Fabric's clock. 0 without any. */
};

struct past_runs {
    LIST_OF(struct past_run); /* Oldest first. */
};

extern const struct shape past_run_shape;

void past_runs_add(struct arena *arena, struct past_runs *runs, const struct scope *scope,
                   const struct report *report, int64_t duration_ms);

/* A sync's time is that of its end, and a commit can land while it runs. Gives the start of the
 * run in which this sync took place, or else the time itself. */
int64_t past_runs_covered_until_ms(const struct past_runs *runs, int64_t last_synced_at_ms);

/* The median, or 0 without any. */
int64_t past_runs_usual_duration_ms(const struct past_runs *runs);
