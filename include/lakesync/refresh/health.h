/* An endpoint's health: the one value that the page, the metrics and the alerts all read. It speaks
 * of the endpoint, and never of a caller's mistake. */
#pragma once
#include "lakesync/tables/problem.h"

/* Of those that are not healthy, the worst comes first. */
enum health_state { HEALTH_HEALTHY, HEALTH_FAILING, HEALTH_LATE, HEALTH_UNKNOWN, HEALTH_COUNT };
extern const char *const health_names[];

/* What watches say of an endpoint. */
struct watch_health {
    bool is_watched;
    enum health_state state;
    struct problem problem;
    struct problem trouble; /* What kept the watch from looking, if that is behind the problem. */
};

struct health {
    enum health_state state;
    int64_t since_ms;
    struct problem fault; /* The lasting fault that the last try met. */
    const char *last_job_id;
    int64_t last_success_at_ms;
    int64_t last_full_success_at_ms;
    bool is_forgotten; /* The endpoint is shown nowhere until a job reaches it again. */
    struct watch_health watch;
    int64_t forgotten_at_ms; /* When it last was, or 0. */
    int64_t first_watched_at_ms;
    /* It is healthy only because a watch was deleted or replaced, and no job has passed all of its
     * tables since. */
    bool is_unproved;
};

extern const struct shape health_shape;
extern const struct shape watch_health_shape;

/* What has been learned of an endpoint. All zero has its tables counted anew, and no more. */
struct health_event {
    const char *job_id;
    int64_t at_ms; /* When its target ended, if that was before the write. */
    bool clears_fault;
    struct problem fault;
    bool is_tentative;      /* A look-up may withdraw the fault, so it replaces no other. */
    int64_t fault_since_ms; /* If set, a success after this time overrules the fault. */
    bool is_success;
    bool covers_all_tables;
    const struct watch_health *watch; /* NULL leaves it as it was. */
    int64_t watched_since_ms;         /* Of the watch that has looked, or 0. */
    bool ends_watch;                  /* What an earlier watch said no longer counts. */
};

/* `failing_tables` leaves out those that are ignored. */
struct health health_next(struct health old, const struct health_event *event,
                          int64_t failing_tables, int64_t now_ms);
