/* The HTTP API: one handler for each route. */
#pragma once
#include "lakesync/base/id.h"
#include "lakesync/base/metrics.h"
#include "lakesync/http/router.h"
#include "lakesync/store/store.h"

/* What a request's `app` points to. */
struct app {
    struct store *store;
    struct metrics *metrics;
    const struct entropy *entropy;
    const char *own_tenant;     /* NULL if it is not known. */
    struct texts other_tenants; /* In lower case. */
    const struct callback_settings *callbacks;
    bool can_recreate; /* The legacy route cannot. */
    enum verify default_verify;
    bool has_metrics_by_endpoint;
};

extern const struct routes app_routes;

http_handler handle_index;
http_handler handle_openapi;
http_handler handle_health;
http_handler handle_ready;
http_handler handle_sync;
http_handler handle_check;
http_handler handle_job;
http_handler handle_job_result;
http_handler handle_job_cancel;
http_handler handle_job_retry;
http_handler handle_job_list;
http_handler handle_endpoint_list;
http_handler handle_endpoint;
http_handler handle_endpoint_forget;
http_handler handle_endpoint_history;
http_handler handle_watch;
http_handler handle_watch_put;
http_handler handle_watch_delete;
http_handler handle_watch_list;
http_handler handle_caller;
http_handler handle_metrics;
http_handler handle_ui;

/* Starts a sync or a check with the request's body. */
void handle_job_start(const struct http_request *request, struct http_response *response,
                      enum request_kind kind);
