#include "lakesync/refresh/health.h"

const char *const health_names[] = {"healthy", "failing", "late", "unknown", NULL};

static const struct field fields[] = {
    {"health", FIELD_ENUM, offsetof(struct health, state), .names = health_names},
    {"health_since", FIELD_TIME, offsetof(struct health, since_ms)},
    FIELD("last_job_id", struct health, last_job_id),
    {"last_success_at", FIELD_TIME, offsetof(struct health, last_success_at_ms)},
    {"last_full_success_at", FIELD_TIME, offsetof(struct health, last_full_success_at_ms)},
    {"_fault", FIELD_OBJECT, offsetof(struct health, fault), &problem_shape},
    FIELD("_is_forgotten", struct health, is_forgotten),
};
const struct shape health_shape = SHAPE(struct health, fields);

struct health health_next(struct health old, const struct health_event *event,
                          int64_t failing_tables, int64_t now_ms)
{
    struct health next = old;
    next.is_forgotten = old.is_forgotten && !event->job_id && failing_tables == 0;
    next.last_job_id = text_or(event->job_id, old.last_job_id);
    if (event->clears_fault)
        next.fault = (struct problem){0};
    if (event->fault.code && !(event->is_tentative && next.fault.code) &&
        (event->fault_since_ms == 0 || old.last_success_at_ms < event->fault_since_ms))
        next.fault = event->fault;
    if (event->is_success)
        next.last_success_at_ms = now_ms;
    if (event->is_success && event->covers_all_tables)
        next.last_full_success_at_ms = now_ms;
    next.state = next.fault.code || failing_tables > 0 ? HEALTH_FAILING : HEALTH_HEALTHY;
    if (next.state != old.state || old.since_ms == 0)
        next.since_ms = now_ms;
    return next;
}
