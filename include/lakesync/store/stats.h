/* How much work the store holds, over all replicas. */
#pragma once
#include "lakesync/refresh/health.h"
#include "lakesync/store/store.h"

/* An age is 0 if there is no such thing. */
struct stats {
    int64_t unfinished_jobs;
    int64_t oldest_job_ms;
    int64_t waiting_targets;
    int64_t oldest_wait_ms; /* Since the arrival of the oldest job that has such a target. */
    int64_t running_refreshes;
    int64_t overdue_ms; /* How long the most overdue step has lacked a worker. */
    int64_t failing_tables;
    int64_t endpoints[HEALTH_COUNT];
    int64_t lag_ms;
    int64_t watches_that_cannot_look;
    int64_t owed_callbacks;
    int64_t undelivered_alerts;
};

void stats_read(struct tx *tx, void *out_stats);
