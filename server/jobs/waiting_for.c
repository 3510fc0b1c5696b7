#include "lakesync/jobs/waiting_for.h"

static bool is_lock(const struct problem *fault)
{
    return text_starts_with(fault->code, "LockConflict");
}

static const char *reason_after(const struct problem *fault)
{
    if (is_lock(fault))
        return "lock";
    bool is_throttled =
        text_equal(fault->code, "RequestBlocked") || text_equal(fault->code, "quota");
    return is_throttled ? "quota" : "retry";
}

static struct waiting_for at_endpoint(const struct target *target, const struct refresh *refresh)
{
    /* A watch's refresh is also parked when it has used its share of the quota. */
    bool lacks_quota = target->spec.yields && text_equal(refresh->last_fault.code, "quota");
    if (refresh->stage == REFRESH_PARKED)
        return (struct waiting_for){lacks_quota ? "quota" : "workspace_limit"};
    if (refresh->stage == REFRESH_QUEUED)
        return (struct waiting_for){refresh->last_fault.code ? reason_after(&refresh->last_fault)
                                                             : "refresh"};
    return (struct waiting_for){target->stage == STAGE_REFRESHING ? "refresh" : "earlier_refresh",
                                text_equal(refresh->job_id, target->job_id) ? NULL
                                                                            : refresh->job_id};
}

struct waiting_for target_waiting_for(const struct target *target, const struct refresh *refresh,
                                      int64_t now_ms)
{
    static const char *const reasons[] = {
        [STAGE_RESOLVING] = "look_up",  [STAGE_PREPARING] = "onelake", [STAGE_WAITING] = "retry",
        [STAGE_REFRESHING] = "refresh", [STAGE_VERIFYING] = "onelake", [STAGE_DONE] = NULL};
    if (target->stage == STAGE_DONE)
        return (struct waiting_for){0};
    if (refresh)
        return at_endpoint(target, refresh);
    if (target->not_before_ms > now_ms && target->last_fault.code)
        return (struct waiting_for){reason_after(&target->last_fault)};
    return (struct waiting_for){target->progress.asks_sql ? "sql" : reasons[target->stage]};
}
