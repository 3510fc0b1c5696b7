#include "lakesync/jobs/target_health.h"

#include "lakesync/base/time.h"

/* A job that runs out of less time than this may just have been impatient. */
#define PATIENT_MS (9 * MINUTE_MS)

static bool has_code(const struct target *target, enum error_code code)
{
    return text_equal(target->error.code, error_code_name(code));
}

static bool was_patient(const struct target *target)
{
    return !target->is_parked && target->deadline_at_ms - target->created_at_ms >= PATIENT_MS;
}

static bool is_shut_out(const struct target *target)
{
    return has_code(target, ERROR_CREDENTIAL_REJECTED) ||
           has_code(target, ERROR_PERMISSION_DENIED) || has_code(target, ERROR_CAPACITY_PAUSED);
}

/* At its look-up, or at its refresh. Fabric may refuse a recreate for a name in it. */
static bool is_refused_at_endpoint(const struct target *target)
{
    return (target->progress.has_begun || !target->ref.sql_endpoint_id) &&
           (has_code(target, ERROR_ENDPOINT_UNAVAILABLE) ||
            has_code(target, ERROR_BAD_UPSTREAM_RESPONSE) ||
            has_code(target, ERROR_VERIFICATION_FAILED) ||
            (has_code(target, ERROR_REFRESH_FAILED) && !target->spec.recreate_tables));
}

bool code_is_verdict(const char *code)
{
    return text_equal(code, error_code_name(ERROR_TABLES_FAILED)) ||
           text_equal(code, error_code_name(ERROR_TABLES_INCOMPATIBLE));
}

struct health_event target_health_event(const struct target *target)
{
    if (target->spec.mode == MODE_CHECK)
        return (struct health_event){0};
    struct health_event event = {target->job_id};
    bool has_verdict = target->status == STATUS_SUCCEEDED || code_is_verdict(target->error.code);
    if (has_code(target, ERROR_WORKSPACE_NOT_FOUND)) {
        /* Fabric hides a workspace from an identity that has lost access to it. The job's own
         * message may suggest workspaces that other callers must not learn of. */
        event.fault = target->error;
        event.fault.message = "Fabric does not show its workspace to the service's identity";
        event.is_tentative = true;
    } else if (is_shut_out(target) || is_refused_at_endpoint(target)) {
        event.fault = target->error;
    } else if (has_code(target, ERROR_TIMEOUT) && was_patient(target)) {
        event.fault = target->error;
        event.fault_since_ms = target->created_at_ms;
    } else if (has_verdict && !target->spec.skip_refresh) {
        event.is_success = target->status == STATUS_SUCCEEDED;
        event.covers_all_tables = target->progress.covers_all_tables;
        event.clears_fault = target->progress.has_report;
    } else {
        event.job_id = NULL;
    }
    return event;
}

bool target_suggests_removal(const struct target *target)
{
    return has_code(target, ERROR_ITEM_NOT_FOUND) || has_code(target, ERROR_WORKSPACE_NOT_FOUND) ||
           has_code(target, ERROR_ENDPOINT_UNAVAILABLE);
}
