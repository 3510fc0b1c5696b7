/* What a watch makes of one look at an endpoint's Delta logs. */
#pragma once
#include "lakesync/jobs/watch.h"
#include "lakesync/refresh/fault.h"

struct look {
    const struct target_spec *spec; /* What the watch asks of its jobs. */
    const struct target *target;    /* With the heads that could be read, and their histories. */
    const struct error *fault;      /* What kept it from reading the others, or NULL. */
    bool has_running_job;           /* The last job of the watch has not ended. */
    bool must_back_off; /* That job ended without a verdict, or the endpoint has a lasting fault. */
    int64_t began_at_ms;
};

struct look_plan {
    bool starts_job;
    struct table_names tables; /* For watched_request. */
    int64_t next_at_ms;
};

/* Whether the look is to ask Fabric if the item, a mirror, still replicates. */
bool look_needs_mirror(const struct watched *watched, const struct look *look);

/* Brings `watched` up to date, all but its job id. */
struct look_plan look_conclude(struct arena *arena, struct watched *watched,
                               const struct look *look, const struct watch_schedule *schedule,
                               struct moment moment);
