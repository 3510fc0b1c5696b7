/* Every route of the API: who may call it, its handler, and the largest body that it takes. */
#include "lakesync/handlers/handlers.h"
#include "lakesync/jobs/watch.h"

static const struct route routes[] = {
    {"POST", "/sync", ACCESS_CALLER, handle_sync, REQUEST_SIZE_MAX},
    {"POST", "/check", ACCESS_CALLER, handle_check, REQUEST_SIZE_MAX},
    {"GET", "/jobs/{id}", ACCESS_OPTIONAL, handle_job},
    {"GET", "/jobs/{id}/result", ACCESS_OPTIONAL, handle_job_result},
    /* Data Factory sends no POST without a body. */
    {"POST", "/jobs/{id}/cancel", ACCESS_CALLER, handle_job_cancel, REQUEST_SIZE_MAX},
    {"POST", "/jobs/{id}/retry", ACCESS_CALLER, handle_job_retry, REQUEST_SIZE_MAX},
    {"GET", "/jobs", ACCESS_CALLER, handle_job_list},
    {"GET", "/endpoints", ACCESS_CALLER, handle_endpoint_list},
    {"GET", "/endpoints/{id}", ACCESS_CALLER, handle_endpoint},
    {"DELETE", "/endpoints/{id}", ACCESS_CALLER, handle_endpoint_forget},
    {"GET", "/endpoints/{id}/history", ACCESS_CALLER, handle_endpoint_history},
    {"GET", "/watches", ACCESS_CALLER, handle_watch_list},
    {"GET", "/watches/{id}", ACCESS_CALLER, handle_watch},
    {"PUT", "/watches/{id}", ACCESS_CALLER, handle_watch_put, WATCH_SIZE_MAX},
    {"DELETE", "/watches/{id}", ACCESS_CALLER, handle_watch_delete},
    {"GET", "/caller", ACCESS_CALLER, handle_caller},
    {"GET", "/metrics", ACCESS_CALLER, handle_metrics},
    {"GET", "/", ACCESS_OPEN, handle_index},
    {"GET", "/healthz", ACCESS_OPEN, handle_health},
    {"GET", "/readyz", ACCESS_OPEN, handle_ready},
    {"GET", "/openapi.json", ACCESS_OPEN, handle_openapi},
    {"GET", "/ui", ACCESS_OPEN, handle_ui},
    {"GET", "/ui/{id}", ACCESS_OPEN, handle_ui},
};

const struct routes app_routes = {routes, COUNT_OF(routes)};
