/* The name, labels and help of each metric that a process counts. */
#include "lakesync/base/metrics.h"

#define VALUES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SECONDS 0.1, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 150, 300, 600, 900, 3600

const struct metric_family metric_families[METRIC_COUNT] = {
    [METRIC_JOBS_ACCEPTED] = {"lakesync_jobs_accepted_total", "Jobs accepted."},
    [METRIC_JOBS_ENDED] = {"lakesync_jobs_ended_total",
                           "Jobs ended, by status.",
                           {"status"},
                           VALUES("succeeded", "failed", "canceled")},
    [METRIC_JOB_FAILURES] = {"lakesync_job_failures_total",
                             "Failed jobs, by error code.",
                             {"code"},
                             VALUES("credential_rejected", "permission_denied", "tables_failed",
                                    "timeout")},
    [METRIC_JOB_DURATION] = {"lakesync_job_duration_seconds",
                             "Time from a job's arrival to its end.", .bounds = {SECONDS}},
    [METRIC_REFRESHES] = {"lakesync_refreshes_total",
                          "Refreshes that ended with a report on their tables, or with a fault.",
                          {"outcome"},
                          VALUES("reported", "fault")},
    [METRIC_REFRESH_DURATION] = {"lakesync_refresh_duration_seconds",
                                 "Time from sending a refresh to having its report.",
                                 .bounds = {SECONDS}},
    [METRIC_REFRESH_CALLERS] = {"lakesync_refresh_callers",
                                "Targets that shared a reported refresh.",
                                .bounds = {1, 2, 3, 5, 10, 20, 50, 100, 500}},
    [METRIC_UPSTREAM_ANSWERS] =
        {"lakesync_upstream_answers_total",
         "Calls to Fabric and OneLake, by HTTP status; none if no answer came.",
         {"api", "status"}},
    [METRIC_THROTTLED] = {"lakesync_throttled_total", "Answers by which Fabric asked for a pause."},
    [METRIC_QUOTA_WAITS] = {"lakesync_quota_waits_total",
                            "Calls put off to stay within the quota or a pause."},
    [METRIC_CALLBACKS] = {"lakesync_callback_attempts_total",
                          "Attempts at a callback, by its status afterwards.",
                          {"status"},
                          VALUES("delivered", "pending", "abandoned")},
    [METRIC_ALERTS] = {"lakesync_alert_attempts_total",
                       "Attempts to deliver an alert's message, by its status afterwards.",
                       {"status"},
                       VALUES("delivered", "pending", "abandoned")},
};
