#include "lakesync/refresh/refresh.h"

#include "lakesync/base/time.h"

const char *const refresh_api_names[] = {"official", "legacy", NULL};
const char *const refresh_stage_names[] = {"queued", "parked", "starting", "polling", NULL};

static const struct field refresh_fields[] = {
    FIELD("tenant", struct refresh, tenant),
    {"place", FIELD_OBJECT, offsetof(struct refresh, ref), &endpoint_ref_shape},
    {"stage", FIELD_ENUM, offsetof(struct refresh, stage), .names = refresh_stage_names},
    FIELD("queued_at", struct refresh, queued_at_ms),
    FIELD("setbacks", struct refresh, retries),
    {"last_fault", FIELD_OBJECT, offsetof(struct refresh, last_fault), &remark_shape},
    FIELD("job_id", struct refresh, job_id),
    FIELD("target_count", struct refresh, target_count),
    {"scope", FIELD_OBJECT, offsetof(struct refresh, scope), &scope_shape},
    FIELD("sent_at", struct refresh, sent_at_ms),
    FIELD("timeout_ms", struct refresh, timeout_ms),
    FIELD("request_id", struct refresh, request_id),
    {"api", FIELD_ENUM, offsetof(struct refresh, operation.api), .names = refresh_api_names},
    FIELD("operation_id", struct refresh, operation.id),
    FIELD("has_succeeded", struct refresh, operation.has_succeeded),
    FIELD("duration_ms", struct refresh, operation.duration_ms),
    FIELD("retry_after_ms", struct refresh, operation.retry_after_ms),
    FIELD("forecast_from_ms", struct refresh, forecast.from_ms),
    FIELD("forecast_to_ms", struct refresh, forecast.to_ms),
    FIELD("polled_at", struct refresh, polled_at_ms),
    FIELD("poll_setbacks", struct refresh, poll_retries),
};
const struct shape refresh_shape = SHAPE(struct refresh, refresh_fields);

static const struct field attempt_fields[] = {
    {"sent_at", FIELD_TIME, offsetof(struct attempt, sent_at_ms)},
    {"finished_at", FIELD_TIME, offsetof(struct attempt, finished_at_ms)},
    FIELD("shared_with", struct attempt, shared_with),
    FIELD("operation_id", struct attempt, operation_id),
    FIELD("request_id", struct attempt, request_id),
    {"fault", FIELD_OBJECT, offsetof(struct attempt, fault), &remark_shape},
};
const struct shape attempt_shape = SHAPE(struct attempt, attempt_fields);

static const char *const fault_names[] = {"lasting",  "busy",  "throttled", "paced",   "passing",
                                          "doubtful", "token", "lost",      "invalid", NULL};

static const struct field result_fields[] = {
    FIELD("number", struct refresh_result, number),
    {"scope", FIELD_OBJECT, offsetof(struct refresh_result, scope), &scope_shape},
    {"attempt", FIELD_OBJECT, offsetof(struct refresh_result, attempt), &attempt_shape},
    {"rows", FIELD_LIST, offsetof(struct refresh_result, report), &report_row_shape},
    {"fault", FIELD_ENUM, offsetof(struct refresh_result, fault), .names = fault_names},
    {"error", FIELD_OBJECT, offsetof(struct refresh_result, error), &problem_shape},
};
const struct shape refresh_result_shape = SHAPE(struct refresh_result, result_fields);

struct refresh refresh_queued(const char *tenant, const struct endpoint_ref *ref, int64_t now_ms)
{
    return (struct refresh){.tenant = tenant, .ref = *ref, .queued_at_ms = now_ms};
}

bool refresh_is_overdue(const struct refresh *refresh, int64_t now_ms)
{
    return now_ms > refresh->sent_at_ms + refresh->timeout_ms + MINUTE_MS;
}

int64_t refresh_suggested_poll_at_ms(const struct refresh *refresh)
{
    const struct operation *operation = &refresh->operation;
    return refresh->polled_at_ms + (operation->has_succeeded ? 0 : operation->retry_after_ms);
}

struct attempt refresh_attempt(const struct refresh *refresh)
{
    return (struct attempt){
        .sent_at_ms = refresh->sent_at_ms,
        .shared_with = refresh->target_count - 1,
        .operation_id = refresh->operation.id,
        .request_id = refresh->request_id,
    };
}
