#include "lakesync/base/metrics.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* Limits for each metric. A series beyond them is not counted. */
enum { SERIES_MAX = 200, LABELS_SIZE_MAX = 96 };

struct series {
    const char *labels; /* Written out, with their braces. */
    int64_t count;
};

struct metric_values {
    struct {
        LIST_OF(struct series);
    } series;
    int64_t within[METRIC_BUCKETS_MAX];
    double sum;
};

struct metrics {
    pthread_mutex_t mutex;
    struct arena *arena;
    struct metric_values by_metric[METRIC_COUNT];
};

static void add(struct metrics *metrics, enum metric metric, const char *first, const char *second,
                int64_t count)
{
    const char *const *names = metric_families[metric].labels;
    char labels[LABELS_SIZE_MAX] = "";
    if (names[1])
        (void)snprintf(labels, sizeof labels, "{%s=\"%s\",%s=\"%s\"}", names[0], first, names[1],
                       second);
    else if (names[0])
        (void)snprintf(labels, sizeof labels, "{%s=\"%s\"}", names[0], first);
    struct metric_values *values = &metrics->by_metric[metric];
    EACH(series, &values->series)
        if (text_equal(series->labels, labels)) {
            series->count += count;
            return;
        }
    if (values->series.count < SERIES_MAX)
        LIST_ADD(metrics->arena, &values->series,
                 (struct series){text_copy(metrics->arena, labels), count});
}

struct metrics *metrics_new(void)
{
    struct metrics *metrics = must_calloc(sizeof *metrics);
    pthread_mutex_init(&metrics->mutex, NULL);
    metrics->arena = arena_new();
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct metric_family *family = &metric_families[metric];
        if (!family->labels[0])
            add(metrics, metric, "", "", 0);
        for (const char *const *value = family->known; value && *value; value++)
            add(metrics, metric, *value, "", 0);
    }
    return metrics;
}

void metrics_free(struct metrics *metrics)
{
    if (!metrics)
        return;
    arena_free(metrics->arena);
    pthread_mutex_destroy(&metrics->mutex);
    free(metrics);
}

void metrics_count(struct metrics *metrics, enum metric metric, const char *first,
                   const char *second)
{
    if (!metrics)
        return;
    pthread_mutex_lock(&metrics->mutex);
    add(metrics, metric, text_or(first, ""), text_or(second, ""), 1);
    pthread_mutex_unlock(&metrics->mutex);
}

void metrics_observe(struct metrics *metrics, enum metric metric, double value)
{
    if (!metrics)
        return;
    pthread_mutex_lock(&metrics->mutex);
    struct metric_values *values = &metrics->by_metric[metric];
    add(metrics, metric, "", "", 1);
    values->sum += value;
    for (size_t i = 0; i < METRIC_BUCKETS_MAX; i++)
        values->within[i] += value <= metric_families[metric].bounds[i];
    pthread_mutex_unlock(&metrics->mutex);
}

static void print_help_and_type(struct buffer *out, const char *name, const char *type,
                                const char *help)
{
    buffer_format(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void print_counter(struct buffer *out, const struct metric_family *family,
                          const struct metric_values *values)
{
    print_help_and_type(out, family->name, "counter", family->help);
    EACH(series, &values->series)
        buffer_format(out, "%s%s %" PRId64 "\n", family->name, series->labels, series->count);
}

static void print_histogram(struct buffer *out, const struct metric_family *family,
                            const struct metric_values *values)
{
    const char *name = family->name;
    int64_t count = values->series.items[0].count;
    print_help_and_type(out, name, "histogram", family->help);
    for (size_t i = 0; i < METRIC_BUCKETS_MAX && family->bounds[i] > 0; i++)
        buffer_format(out, "%s_bucket{le=\"%g\"} %" PRId64 "\n", name, family->bounds[i],
                      values->within[i]);
    buffer_format(out, "%s_bucket{le=\"+Inf\"} %" PRId64 "\n", name, count);
    buffer_format(out, "%s_sum %.15g\n%s_count %" PRId64 "\n", name, values->sum, name, count);
}

void metrics_print(struct metrics *metrics, struct buffer *out)
{
    pthread_mutex_lock(&metrics->mutex);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const struct metric_family *family = &metric_families[metric];
        if (family->bounds[0] > 0)
            print_histogram(out, family, &metrics->by_metric[metric]);
        else
            print_counter(out, family, &metrics->by_metric[metric]);
    }
    pthread_mutex_unlock(&metrics->mutex);
}

void metrics_begin_gauge(struct buffer *out, const char *name, const char *help)
{
    print_help_and_type(out, name, "gauge", help);
}

void metrics_add_label(struct buffer *labels, const char *name, const char *value)
{
    buffer_format(labels, "%s%s=\"", labels->size > 0 ? "," : "", name);
    for (const char *at = text_or(value, ""); *at; at++) {
        if (*at == '"' || *at == '\\' || *at == '\n')
            buffer_add_text(labels, "\\");
        buffer_add(labels, *at == '\n' ? "n" : at, 1);
    }
    buffer_add_text(labels, "\"");
}

void metrics_print_gauge(struct buffer *out, const char *name, const char *labels, double value,
                         const char *help)
{
    metrics_begin_gauge(out, name, help);
    buffer_format(out, "%s%s %.15g\n", name, labels, value);
}
