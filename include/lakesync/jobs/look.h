/* What a watch makes of one look at an endpoint's Delta logs. */
#pragma once
#include "lakesync/jobs/watch.h"
#include "lakesync/refresh/fault.h"

struct look {
    const struct target *target; /* With the heads that could be read, and their histories. */
    const struct error *fault;   /* What kept it from reading the others, or NULL. */
    bool has_running_job;        /* The last job of the watch has not ended. */
    bool has_endpoint_fault;     /* The endpoint's last try met a lasting fault. */
    int64_t began_at_ms;
};

struct look_plan {
    bool starts_job;
    struct table_names tables; /* For watched_request. */
    int64_t next_at_ms;
};

/* Brings `watched` up to date, all but its job id. */
struct look_plan look_conclude(struct arena *arena, struct watched *watched,
                               const struct look *look, const struct watch_schedule *schedule,
                               struct moment moment);
