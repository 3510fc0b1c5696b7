#include "lakesync/refresh/health.h"

const char *const health_names[] = {"healthy", "failing", "late", "unknown", NULL};

static const struct field watch_fields[] = {
    FIELD("watched", struct watch_health, is_watched),
    {"_watch_state", FIELD_ENUM, offsetof(struct watch_health, state), .names = health_names},
    {"_watch_problem", FIELD_OBJECT, offsetof(struct watch_health, problem), &problem_shape},
    {"_watch_trouble", FIELD_OBJECT, offsetof(struct watch_health, trouble), &problem_shape},
};
const struct shape watch_health_shape = SHAPE(struct watch_health, watch_fields);

static const struct field fields[] = {
    {"health", FIELD_ENUM, offsetof(struct health, state), .names = health_names},
    {"health_since", FIELD_TIME, offsetof(struct health, since_ms)},
    FIELD("last_job_id", struct health, last_job_id),
    {"last_success_at", FIELD_TIME, offsetof(struct health, last_success_at_ms)},
    {"last_full_success_at", FIELD_TIME, offsetof(struct health, last_full_success_at_ms)},
    {"_fault", FIELD_OBJECT, offsetof(struct health, fault), &problem_shape},
    FIELD("_is_forgotten", struct health, is_forgotten),
    FIELD("_forgotten_at", struct health, forgotten_at_ms),
    FIELD("_first_watched_at", struct health, first_watched_at_ms),
    FIELD("_is_unproved", struct health, is_unproved),
    {"watch", FIELD_INLINE, offsetof(struct health, watch), &watch_health_shape},
};
const struct shape health_shape = SHAPE(struct health, fields);

struct health health_next(struct health old, const struct health_event *event,
                          int64_t failing_tables, int64_t now_ms)
{
    struct health next = old;
    int64_t at_ms = event->at_ms != 0 ? event->at_ms : now_ms;
    next.watch = event->watch ? *event->watch : old.watch;
    if (old.first_watched_at_ms == 0)
        next.first_watched_at_ms = event->watched_since_ms;
    next.is_forgotten =
        old.is_forgotten && !event->job_id && !next.watch.is_watched && failing_tables == 0;
    next.last_job_id = text_or(event->job_id, old.last_job_id);
    if (event->clears_fault)
        next.fault = (struct problem){0};
    if (event->fault.code && !(event->is_tentative && next.fault.code) &&
        (event->fault_since_ms == 0 || old.last_success_at_ms < event->fault_since_ms))
        next.fault = event->fault;
    if (event->is_success)
        next.last_success_at_ms = max_i64(old.last_success_at_ms, at_ms);
    if (event->is_success && event->covers_all_tables)
        next.last_full_success_at_ms = max_i64(old.last_full_success_at_ms, at_ms);
    next.state = next.fault.code || failing_tables > 0 ? HEALTH_FAILING : next.watch.state;
    if (next.state != old.state || old.since_ms == 0)
        next.since_ms = at_ms;
    next.is_unproved = next.state == HEALTH_HEALTHY &&
                       !(event->is_success && event->covers_all_tables) &&
                       (old.state == HEALTH_HEALTHY ? old.is_unproved : event->ends_watch);
    return next;
}
