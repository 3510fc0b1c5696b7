/* GET /metrics. Only totals, so that no caller learns of another's workspaces. */
#include "lakesync/base/log.h"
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
        {"lakesync_tables_failing", (double)stats->failing_tables, "Tables remembered as failing."},
        {"lakesync_callbacks_owed", (double)stats->owed_callbacks, "Callbacks not yet delivered."},
    };
    for (size_t i = 0; i < COUNT_OF(gauges); i++)
        metrics_print_gauge(out, gauges[i].name, "", gauges[i].value, gauges[i].help);
}

void handle_metrics(const struct http_request *request, struct http_response *response)
{
    const struct app *app = request->app;
    if (!may_block(request, response))
        return;
    struct stats stats;
    struct error err;
    bool is_up = store_read(app->store, request->arena, stats_read, &stats, &err);
    struct buffer body = {.arena = request->arena};
    metrics_print_gauge(&body, "lakesync_build_info", "{version=\"" LAKESYNC_VERSION "\"}", 1,
                        "The running version.");
    metrics_print_gauge(&body, "lakesync_store_up", "", is_up, "Whether the database can be read.");
    if (is_up)
        print_stats(&body, &stats);
    else
        LOG(LOG_ERROR, "metrics could not use the store", "error", err.message);
    metrics_print(app->metrics, &body);
    respond_text(response, 200, "text/plain; version=0.0.4; charset=utf-8", body.data);
}
