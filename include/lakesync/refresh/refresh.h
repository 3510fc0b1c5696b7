/* An endpoint's turn at Fabric. It exists while any target waits there, one to an endpoint. */
#pragma once
#include "lakesync/refresh/endpoint_ref.h"
#include "lakesync/refresh/pacing.h"

enum refresh_api { API_OFFICIAL, API_LEGACY };
extern const char *const refresh_api_names[];

enum refresh_stage {
    REFRESH_QUEUED,   /* Starts when its task is due. */
    REFRESH_PARKED,   /* Waits for room in its workspace. */
    REFRESH_STARTING, /* Has its targets. The POST may have been sent. */
    REFRESH_POLLING,
};
extern const char *const refresh_stage_names[];

/* Our hold on a refresh that runs in Fabric. */
struct operation {
    enum refresh_api api;
    const char *id;
    bool has_succeeded;  /* Only its result is still to be fetched. */
    int64_t duration_ms; /* By Fabric's clock, or 0. */
    int64_t retry_after_ms;
};

struct refresh {
    const char *tenant;
    struct endpoint_ref ref;
    enum refresh_stage stage;
    int64_t queued_at_ms;
    int64_t retries;
    struct problem last_fault;

    /* From REFRESH_STARTING on. */
    const char *job_id; /* Of the oldest target, for logs. */
    int64_t target_count;
    struct scope scope;
    int64_t sent_at_ms;
    int64_t timeout_ms;
    const char *request_id;
    struct operation operation;
    struct forecast forecast;
    int64_t polled_at_ms;
    int64_t poll_retries;
};

extern const struct shape refresh_shape;

/* A fresh turn for the endpoint. */
struct refresh refresh_queued(const char *tenant, const struct endpoint_ref *ref, int64_t now_ms);

/* Whether Fabric has been silent about the end for so long that we stop asking. */
bool refresh_is_overdue(const struct refresh *refresh, int64_t now_ms);
/* When the next call stops being optional: at Fabric's suggested poll, or at once for a result. */
int64_t refresh_suggested_poll_at_ms(const struct refresh *refresh);

/* A refresh as its targets list it. */
struct attempt {
    int64_t sent_at_ms;
    int64_t finished_at_ms;
    int64_t shared_with; /* How many other targets it served. */
    const char *operation_id;
    const char *request_id;
    struct problem fault;
};

extern const struct shape attempt_shape;

struct attempt refresh_attempt(const struct refresh *refresh);

/* How a refresh ended. It is stored once, and each of its targets takes it in by itself. */
struct refresh_result {
    int64_t number;
    struct scope scope;
    struct attempt attempt;
    struct report report;
    enum fault fault; /* These two only if `attempt` has a fault, and then there is no report. */
    struct problem error;
};

extern const struct shape refresh_result_shape;
