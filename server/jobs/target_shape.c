/* A target's JSON. These names are in the API and in every database: add, but never rename. */
#include "lakesync/jobs/target.h"

const char *const status_names[] = {"queued", "running", "succeeded", "failed", "canceled", NULL};
const char *const stage_names[] = {"resolving", "preparing", "waiting", "refreshing",
                                   "verifying", "done",      NULL};
const char *const outcome_names[] = {"pending", "refreshed", "unchanged", "failed",
                                     "missing", "stale",     NULL};
static const char *const need_names[] = {"first_refresh", "full_refresh", "retry", "nothing", NULL};

static const struct field table_fields[] = {
    FIELD("name", struct table_result, name),
    {"outcome", FIELD_ENUM, offsetof(struct table_result, outcome), .names = outcome_names},
    {"evidence", FIELD_ENUM, offsetof(struct table_result, evidence), .names = evidence_names},
    FIELD("ignored", struct table_result, ignored),
    FIELD("fabric_status", struct table_result, fabric_status),
    {"last_synced_at", FIELD_TIME, offsetof(struct table_result, last_synced_at_ms)},
    FIELD("delta_version", struct table_result, delta_version),
    {"error", FIELD_OBJECT, offsetof(struct table_result, error), &remark_shape},
    {"_asked_as", FIELD_OBJECT, offsetof(struct table_result, asked_as), &table_name_shape},
    FIELD("_required", struct table_result, required),
    FIELD("_failed_earlier", struct table_result, failed_earlier),
    FIELD("_is_suspect", struct table_result, is_suspect),
    FIELD("_covered_until", struct table_result, covered_until_ms),
    FIELD("_is_test", struct table_result, is_test),
    FIELD("_is_in_doubt", struct table_result, is_in_doubt),
    {"_head", FIELD_OBJECT, offsetof(struct table_result, head), &head_shape},
    {"_change", FIELD_OBJECT, offsetof(struct table_result, change), &commit_shape},
    {"_need", FIELD_ENUM, offsetof(struct table_result, need), .names = need_names},
    FIELD("_awaits_sql", struct table_result, awaits_sql),
    FIELD("_sql_version", struct table_result, sql_version),
    {"_sql_lack", FIELD_OBJECT, offsetof(struct table_result, sql_lack), &remark_shape},
};
static const struct shape table_shape = SHAPE(struct table_result, table_fields);

static const struct field attempt_fields[] = {
    {"sent_at", FIELD_TIME, offsetof(struct attempt, sent_at_ms)},
    {"finished_at", FIELD_TIME, offsetof(struct attempt, finished_at_ms)},
    FIELD("shared_with", struct attempt, shared_with),
    FIELD("operation_id", struct attempt, operation_id),
    FIELD("request_id", struct attempt, request_id),
    {"fault", FIELD_OBJECT, offsetof(struct attempt, fault), &remark_shape},
};
static const struct shape attempt_shape = SHAPE(struct attempt, attempt_fields);

static const struct field summary_fields[] = {
    FIELD("tables", struct summary, tables),
    FIELD("refreshed", struct summary, of[OUTCOME_REFRESHED]),
    FIELD("unchanged", struct summary, of[OUTCOME_UNCHANGED]),
    FIELD("failed", struct summary, of[OUTCOME_FAILED]),
    FIELD("missing", struct summary, of[OUTCOME_MISSING]),
    FIELD("stale", struct summary, of[OUTCOME_STALE]),
    FIELD("ignored", struct summary, ignored),
};
const struct shape summary_shape = SHAPE(struct summary, summary_fields);

static const struct field target_fields[] = {
    {"place", FIELD_INLINE, offsetof(struct target, ref), &endpoint_ref_shape},
    {"status", FIELD_ENUM, offsetof(struct target, status), .names = status_names},
    {"stage", FIELD_ENUM, offsetof(struct target, stage), .names = stage_names},
    {"error", FIELD_OBJECT, offsetof(struct target, error), &problem_shape},
    {"warnings", FIELD_LIST, offsetof(struct target, warnings), &remark_shape},
    {"refreshes", FIELD_LIST, offsetof(struct target, attempts), &attempt_shape},
    {"tables", FIELD_LIST, offsetof(struct target, tables), &table_shape},
    FIELD("_job_id", struct target, job_id),
    FIELD("_position", struct target, position),
    FIELD("_siblings", struct target, siblings),
    FIELD("_tenant", struct target, tenant),
    FIELD("_created_at", struct target, created_at_ms),
    FIELD("_deadline_at", struct target, deadline_at_ms),
    {"_wishes", FIELD_OBJECT, offsetof(struct target, spec), &target_spec_shape},
    FIELD("_allowed_workspaces", struct target, allowed_workspaces),
    {"_tally", FIELD_OBJECT, offsetof(struct target, summary), &summary_shape},
    FIELD("_test_timestamp_us", struct target, test_timestamp_us),
    FIELD("_has_found_heads", struct target, has_found_heads),
    {"_heads", FIELD_LIST, offsetof(struct target, heads), &head_shape},
    FIELD("_is_prepared", struct target, is_prepared),
    FIELD("_asking_since", struct target, asking_since_ms),
    FIELD("_survey_after", struct target, survey_after_ms),
    FIELD("_unseen_refresh_at", struct target, unseen_refresh_at_ms),
    FIELD("_has_full_report", struct target, has_full_report),
    FIELD("_table_retries", struct target, table_retries),
    FIELD("_doubts", struct target, doubts),
    FIELD("_setbacks", struct target, retries),
    FIELD("_look_up_after", struct target, look_up_after_ms),
    {"_last_fault", FIELD_OBJECT, offsetof(struct target, last_fault), &remark_shape},
};
const struct shape target_shape = SHAPE(struct target, target_fields);
