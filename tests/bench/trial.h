/* One client at one workload, in a world of its own. Each meets the same refresh durations. */
#pragma once
#include "baselines.h"

struct trial_client {
    const char *name;
    bool is_service;
    struct baseline baseline;
};

/* The lakehouses' usual durations are spread evenly from 40 to 300 s. The quota is 200 a minute. */
struct workload {
    const char *name;
    size_t lakehouse_count;
    size_t workspace_count;
    int64_t variation_percent;
    int unmeasured_rounds; /* They make the history. */
    int rounds;            /* Each syncs every lakehouse once. */
    int timeout_s;         /* Of a job. 0 for the default. */
    bool is_at_once;       /* Else one sync follows the other. */
};

struct figures {
    int64_t failures;
    int64_t throttled;
    double calls_per_sync;
    double mean_late_s; /* From a refresh's end until Fabric sends its report. */
    double worst_late_s;
    double elapsed_s;
};

struct figures trial_run(const struct trial_client *client, const struct workload *workload);
