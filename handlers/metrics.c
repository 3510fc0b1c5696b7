/* GET /metrics. Totals, and on request each endpoint that the caller may see. */
#include "lakesync/base/log.h"
#include "lakesync/handlers/access.h"
#include "lakesync/handlers/support.h"
#include "lakesync/store/stats.h"

static void print_stats(struct buffer *out, const struct stats *stats)
{
    const struct {
        const char *name;
        double value;
        const char *help;
    } gauges[] = {
        {"lakesync_jobs_unfinished", (double)stats->unfinished_jobs, "Jobs that have not ended."},
        {"lakesync_jobs_oldest_age_seconds", seconds_of(stats->oldest_job_ms),
         "Age of the oldest job that has not ended."},
        {"lakesync_queue_depth", (double)stats->waiting_targets,
         "Targets that wait for a refresh."},
        {"lakesync_queue_oldest_wait_seconds", seconds_of(stats->oldest_wait_ms),
         "Age of the oldest job that waits for a refresh."},
        {"lakesync_refreshes_running", (double)stats->running_refreshes,
         "Refreshes under way at Fabric."},
        {"lakesync_work_overdue_seconds", seconds_of(stats->overdue_ms),
         "How long the most overdue step has waited for a worker."},
        {"lakesync_tables_failing", (double)stats->failing_tables,
         "Tables remembered as failing, but for ignored ones."},
        {"lakesync_lag_seconds", seconds_of(stats->lag_ms),
         "Age of the oldest change at a watched endpoint that no passing job has covered."},
        {"lakesync_watches_cannot_look", (double)stats->watches_that_cannot_look,
         "Watches that cannot see all that they cover."},
        {"lakesync_callbacks_owed", (double)stats->owed_callbacks, "Callbacks not yet delivered."},
        {"lakesync_alerts_undelivered", (double)stats->undelivered_alerts,
         "Destinations of alerts with a message that is not yet delivered."},
    };
    for (size_t i = 0; i < COUNT_OF(gauges); i++)
        metrics_print_gauge(out, gauges[i].name, "", gauges[i].value, gauges[i].help);
    metrics_begin_gauge(out, "lakesync_endpoints", "Known endpoints, by health.");
    for (enum health_state state = 0; state < HEALTH_COUNT; state++)
        buffer_format(out, "lakesync_endpoints{health=\"%s\"} %d\n", health_names[state],
                      (int)stats->endpoints[state]);
}

enum { ENDPOINTS_MAX = 5000 };
enum { GAUGE_HEALTH, GAUGE_FAILING, GAUGE_FULL_SUCCESS, GAUGE_BEHIND, GAUGE_COUNT };

static const struct {
    const char *name;
    const char *help;
} endpoint_gauges[GAUGE_COUNT] = {
    {"lakesync_endpoint_health", "1, with the endpoint's health as a label."},
    {"lakesync_endpoint_tables_failing", "Its failing tables, but for ignored ones."},
    {"lakesync_endpoint_last_full_success_timestamp_seconds",
     "When a job for all its tables last succeeded, or 0."},
    {"lakesync_endpoint_behind_since_timestamp_seconds",
     "The time of its oldest change that no passing job has covered, or 0."},
};

struct scrape {
    const struct http_request *request;
    struct stats stats;
    struct buffer samples[GAUGE_COUNT];
};

static void add_sample(struct scrape *scrape, int gauge, const struct buffer *labels, double value)
{
    buffer_format(&scrape->samples[gauge], "%s{%s} %.15g\n", endpoint_gauges[gauge].name,
                  labels->data, value);
}

static void add_endpoint(struct arena *arena, struct scrape *scrape,
                         const struct endpoint *endpoint)
{
    struct buffer labels = {.arena = arena};
    metrics_add_label(&labels, "workspace",
                      text_or(endpoint->ref.workspace_name, endpoint->ref.workspace_id));
    metrics_add_label(&labels, "name", endpoint->ref.name);
    metrics_add_label(&labels, "sql_endpoint_id", endpoint->ref.sql_endpoint_id);
    metrics_add_label(&labels, "tenant_id", endpoint->tenant);
    add_sample(scrape, GAUGE_FAILING, &labels, (double)endpoint->failing_tables);
    add_sample(scrape, GAUGE_FULL_SUCCESS, &labels,
               seconds_of(endpoint->health.last_full_success_at_ms));
    add_sample(scrape, GAUGE_BEHIND, &labels, seconds_of(endpoint->behind_since_ms));
    metrics_add_label(&labels, "health", health_names[endpoint->health.state]);
    add_sample(scrape, GAUGE_HEALTH, &labels, 1);
}

static void read_endpoints(struct tx *tx, void *keys)
{
    EACH(key, (const struct texts *)keys)
        endpoint_load(tx, *key);
}

static void read_scrape(struct tx *tx, void *context)
{
    struct scrape *scrape = context;
    const struct http_request *request = scrape->request;
    stats_read(tx, &scrape->stats);
    if (!((const struct app *)request->app)->has_metrics_by_endpoint)
        return;
    for (int gauge = 0; gauge < GAUGE_COUNT; gauge++) {
        scrape->samples[gauge].arena = request->arena;
        metrics_begin_gauge(&scrape->samples[gauge], endpoint_gauges[gauge].name,
                            endpoint_gauges[gauge].help);
    }
    struct texts keys = endpoints_list(tx, &(struct endpoint_filter){.count_max = ENDPOINTS_MAX});
    tx_read_ahead(tx, read_endpoints, &keys);
    EACH(key, &keys) {
        struct arena *outer = tx_begin_scratch(tx);
        struct endpoint endpoint = endpoint_load(tx, *key);
        if (access_covers(request->caller, endpoint.tenant, endpoint.ref.workspace_id))
            add_endpoint(tx->arena, scrape, &endpoint);
        tx_end_scratch(tx, outer);
    }
}

void handle_metrics(const struct http_request *request, struct http_response *response)
{
    const struct app *app = request->app;
    if (!may_block(request, response))
        return;
    struct scrape scrape = {request};
    struct error err;
    bool is_up = store_read(app->store, request->arena, read_scrape, &scrape, &err);
    struct buffer body = {.arena = request->arena};
    metrics_print_gauge(&body, "lakesync_build_info", "{version=\"" LAKESYNC_VERSION "\"}", 1,
                        "The running version.");
    metrics_print_gauge(&body, "lakesync_store_up", "", is_up, "Whether the database can be read.");
    if (is_up)
        print_stats(&body, &scrape.stats);
    else
        LOG(LOG_ERROR, "metrics could not use the store", "error", err.message);
    for (int gauge = 0; is_up && gauge < GAUGE_COUNT; gauge++)
        buffer_add_text(&body, text_or(scrape.samples[gauge].data, ""));
    metrics_print(app->metrics, &body);
    respond_text(response, 200, "text/plain; version=0.0.4; charset=utf-8", body.data);
}
