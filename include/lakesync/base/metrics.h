/* What this process has counted, in Prometheus's text format. Safe for any number of threads. */
#pragma once
#include "lakesync/base/text.h"

/* server/base/metrics_table.c describes each. */
enum metric {
    METRIC_JOBS_ACCEPTED,
    METRIC_JOBS_ENDED,
    METRIC_JOB_FAILURES,
    METRIC_JOB_DURATION,
    METRIC_REFRESHES,
    METRIC_REFRESH_DURATION,
    METRIC_REFRESH_CALLERS,
    METRIC_UPSTREAM_ANSWERS,
    METRIC_THROTTLED,
    METRIC_QUOTA_WAITS,
    METRIC_CALLBACKS,
    METRIC_ALERTS,
    METRIC_COUNT
};

enum { METRIC_LABELS_MAX = 2, METRIC_BUCKETS_MAX = 14 };

struct metric_family {
    const char *name;
    const char *help;
    const char *labels[METRIC_LABELS_MAX];
    /* Values of its only label that are shown at 0, so that their first event is an increase. */
    const char *const *known;
    double bounds[METRIC_BUCKETS_MAX]; /* Ascending. With any, it is a histogram. */
};

extern const struct metric_family metric_families[METRIC_COUNT];

struct metrics;

MUST_USE struct metrics *metrics_new(void);
void metrics_free(struct metrics *metrics);

/* Label values are the service's own words, never a user's; NULL where the metric has no such
 * label. With NULL for `metrics`, nothing is counted. */
void metrics_count(struct metrics *metrics, enum metric metric, const char *first,
                   const char *second);
void metrics_observe(struct metrics *metrics, enum metric metric, double value);

void metrics_print(struct metrics *metrics, struct buffer *out);
/* The lines that come before a gauge's samples. */
void metrics_begin_gauge(struct buffer *out, const char *name, const char *help);
/* Adds name="value" to the labels of a sample, with a user's text escaped. */
void metrics_add_label(struct buffer *labels, const char *name, const char *value);
/* `labels` is empty, or written out with its braces. */
void metrics_print_gauge(struct buffer *out, const char *name, const char *labels, double value,
                         const char *help);
