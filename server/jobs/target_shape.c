/* A target's JSON. These names are in the API and in every database: add, but never rename. */
#include "lakesync/jobs/target.h"

const char *const status_names[] = {"queued", "running", "succeeded", "failed", "canceled", NULL};
const char *const stage_names[] = {"resolving", "preparing", "waiting", "refreshing",
                                   "verifying", "done",      NULL};

static const struct field table_fields[] = {
    FIELD("name", struct table_result, name),
    {"outcome", FIELD_ENUM, offsetof(struct table_result, outcome), .names = outcome_names},
    {"evidence", FIELD_ENUM, offsetof(struct table_result, evidence), .names = evidence_names},
    FIELD("ignored", struct table_result, ignored),
    FIELD("fabric_status", struct table_result, fabric_status),
    FIELD("engine", struct table_result, engine),
    {"last_synced_at", FIELD_TIME, offsetof(struct table_result, last_synced_at_ms)},
    FIELD("delta_version", struct table_result, delta_version),
    FIELD("endpoint_version", struct table_result, endpoint_version),
    {"behind_since", FIELD_TIME, offsetof(struct table_result, behind_since_ms)},
    FIELD("_is_within_lag", struct table_result, is_within_lag),
    {"error", FIELD_OBJECT, offsetof(struct table_result, error), &remark_shape},
};
static const struct shape table_shape = SHAPE(struct table_result, table_fields);

static const struct field summary_fields[] = {
    FIELD("tables", struct summary, tables),
    FIELD("refreshed", struct summary, of[OUTCOME_REFRESHED]),
    FIELD("unchanged", struct summary, of[OUTCOME_UNCHANGED]),
    FIELD("failed", struct summary, of[OUTCOME_FAILED]),
    FIELD("missing", struct summary, of[OUTCOME_MISSING]),
    FIELD("stale", struct summary, of[OUTCOME_STALE]),
    FIELD("unverified", struct summary, of[OUTCOME_UNVERIFIED]),
    FIELD("ignored", struct summary, ignored),
    FIELD("findings", struct summary, findings),
    FIELD("_within_lag", struct summary, within_lag),
};
const struct shape summary_shape = SHAPE(struct summary, summary_fields);

static const struct field progress_fields[] = {
    FIELD("has_begun", struct target_progress, has_begun),
    FIELD("test_timestamp_us", struct target_progress, test_timestamp_us),
    FIELD("has_listed_folders", struct target_progress, has_listed_folders),
    FIELD("covers_all_tables", struct target_progress, covers_all_tables),
    FIELD("unlisted_schema", struct target_progress, unlisted_schema),
    FIELD("has_read_mirror", struct target_progress, has_read_mirror),
    FIELD("has_report", struct target_progress, has_report),
    FIELD("has_full_report", struct target_progress, has_full_report),
    FIELD("needs_full_refresh", struct target_progress, needs_full_refresh),
    FIELD("table_retries", struct target_progress, table_retries),
    FIELD("table_retry_at", struct target_progress, table_retry_at_ms),
    FIELD("asks_sql", struct target_progress, asks_sql),
    FIELD("sql_since", struct target_progress, sql.since_ms),
    FIELD("sql_after", struct target_progress, sql.after_ms),
    FIELD("sql_next_at", struct target_progress, sql.next_at_ms),
    FIELD("sql_is_over", struct target_progress, sql.is_over),
};
static const struct shape progress_shape = SHAPE(struct target_progress, progress_fields);

static const struct field waiting_fields[] = {
    FIELD("reason", struct waiting_for, reason),
    FIELD("job_id", struct waiting_for, job_id),
};
static const struct shape waiting_shape = SHAPE(struct waiting_for, waiting_fields);

static const struct field target_fields[] = {
    {"place", FIELD_INLINE, offsetof(struct target, ref), &endpoint_ref_shape},
    {"status", FIELD_ENUM, offsetof(struct target, status), .names = status_names},
    {"stage", FIELD_ENUM, offsetof(struct target, stage), .names = stage_names},
    {"waiting_for", FIELD_OBJECT, offsetof(struct target, waiting_for), &waiting_shape},
    {"error", FIELD_OBJECT, offsetof(struct target, error), &problem_shape},
    {"warnings", FIELD_LIST, offsetof(struct target, warnings), &remark_shape},
    {"findings", FIELD_LIST, offsetof(struct target, findings), &finding_shape},
    {"refreshes", FIELD_LIST, offsetof(struct target, attempts), &attempt_shape},
    {"tables", FIELD_LIST, offsetof(struct target, results), &table_shape},
    FIELD("_job_id", struct target, job_id),
    FIELD("_position", struct target, position),
    FIELD("_siblings", struct target, siblings),
    FIELD("_tenant", struct target, tenant),
    FIELD("_created_at", struct target, created_at_ms),
    FIELD("_deadline_at", struct target, deadline_at_ms),
    {"_wishes", FIELD_OBJECT, offsetof(struct target, spec), &target_spec_shape},
    FIELD("_allowed_workspaces", struct target, allowed_workspaces),
    {"_tally", FIELD_OBJECT, offsetof(struct target, summary), &summary_shape},
    FIELD("_is_parked", struct target, is_parked),
    FIELD("_is_resolved", struct target, is_resolved),
    {"_progress", FIELD_OBJECT, offsetof(struct target, progress), &progress_shape},
    FIELD("_not_before", struct target, not_before_ms),
    FIELD("_doubts", struct target, doubts),
    FIELD("_setbacks", struct target, retries),
    FIELD("_look_up_after", struct target, look_up_after_ms),
    {"_last_fault", FIELD_OBJECT, offsetof(struct target, last_fault), &remark_shape},
};
const struct shape target_shape = SHAPE(struct target, target_fields);
