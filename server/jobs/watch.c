#include "lakesync/jobs/watch.h"

#include <string.h>

#include "lakesync/base/time.h"

static const char *const watch_status_names[] = {"starting", "watching", "cannot_look", NULL};

static const struct field watch_fields[] = {
    FIELD("name", struct watch, name),
    FIELD("caller", struct watch, caller),
    {"created_at", FIELD_TIME, offsetof(struct watch, created_at_ms)},
    FIELD("_tenant", struct watch, tenant),
    {"_error", FIELD_OBJECT, offsetof(struct watch, error), &problem_shape},
    {"_default_verify", FIELD_ENUM, offsetof(struct watch, default_verify), .names = verify_names},
    FIELD("_round_at", struct watch, round_at_ms),
    FIELD("_resolved_at", struct watch, resolved_at_ms),
    FIELD("_workspaces", struct watch, workspaces),
};
const struct shape watch_shape = SHAPE(struct watch, watch_fields);

static const struct field watched_fields[] = {
    {"ref", FIELD_INLINE, offsetof(struct watched, ref), &endpoint_ref_shape},
    {"last_look_at", FIELD_TIME, offsetof(struct watched, looked_at_ms)},
    {"error", FIELD_OBJECT, offsetof(struct watched, trouble), &problem_shape},
    FIELD("tables", struct watched, tables),
    FIELD("tables_behind", struct watched, behind_tables),
    {"behind_since", FIELD_TIME, offsetof(struct watched, behind_since_ms)},
    FIELD("last_job_id", struct watched, job_id),
    {"retry_at", FIELD_TIME, offsetof(struct watched, retry_at_ms)},
    FIELD("_watch", struct watched, watch),
    FIELD("_position", struct watched, position),
    FIELD("_tenant", struct watched, tenant),
    FIELD("_since", struct watched, since_ms),
    FIELD("_resolved_at", struct watched, resolved_at_ms),
    {"_state", FIELD_ENUM, offsetof(struct watched, state), .names = health_names},
    FIELD("_is_lasting", struct watched, is_lasting),
    FIELD("_owed_since", struct watched, owed_since_ms),
    FIELD("_unproved_since", struct watched, unproved_since_ms),
    {"_failure", FIELD_OBJECT, offsetof(struct watched, failure), &problem_shape},
    FIELD("_mirror_read_at", struct watched, mirror_read_at_ms),
    {"_mirror_stop", FIELD_OBJECT, offsetof(struct watched, mirror_stop), &problem_shape},
    FIELD("_faults", struct watched, faults),
    FIELD("_retries", struct watched, retries),
};
const struct shape watched_shape = SHAPE(struct watched, watched_fields);

static const struct field summary_fields[] = {
    {"status", FIELD_ENUM, offsetof(struct watch_summary, status), .names = watch_status_names},
    {"error", FIELD_OBJECT, offsetof(struct watch_summary, error), &problem_shape},
    FIELD("endpoint_count", struct watch_summary, endpoints),
    {"last_look_at", FIELD_TIME, offsetof(struct watch_summary, looked_at_ms)},
    {"behind_since", FIELD_TIME, offsetof(struct watch_summary, behind_since_ms)},
    FIELD("last_job_id", struct watch_summary, job_id),
};
const struct shape watch_summary_shape = SHAPE(struct watch_summary, summary_fields);

bool watch_name_is_valid(const char *name)
{
    return text_is_plain(name, "-_") && strlen(name) <= WATCH_NAME_SIZE_MAX;
}

bool watch_read_request(struct arena *arena, const struct watch *watch, struct sync_request *out)
{
    if (!watch->request || !request_parse_as(arena, REQUEST_WATCH, watch->request,
                                             strlen(watch->request), out, &(struct error){0}))
        return false;
    request_apply_default_verify(out, watch->default_verify);
    return true;
}

struct problem watch_damage(void)
{
    return (struct problem){error_code_name(ERROR_STORE_DAMAGED),
                            "the watch's row in lakesync's database was damaged",
                            "Set the watch again."};
}

static struct problem late(struct arena *arena, const struct watched *watched)
{
    bool is_one = watched->behind_tables == 1;
    return (struct problem){
        "lag_exceeded",
        text_format(arena,
                    "%d %s changes that no sync has covered, the oldest from %s, which is longer "
                    "ago than the watch %s allows",
                    (int)watched->behind_tables, is_one ? "table has" : "tables have",
                    time_format(watched->behind_since_ms).text, watched->watch),
        "See what the watch's last job says or waits for. Without verify=sql the lag is an upper "
        "bound: Fabric's own background sync may have been there first."};
}

static struct problem unknown(struct arena *arena, const struct watched *watched)
{
    return (struct problem){
        "cannot_look",
        text_format(arena, "the watch %s cannot look: %s", watched->watch,
                    text_or(watched->trouble.message, "its look has not come to an end")),
        text_or(watched->trouble.hint, "Check OneLake with lakesync doctor.")};
}

int64_t watched_lag_ms(const struct watched *watched, int64_t now_ms)
{
    return watched->behind_since_ms == 0
               ? 0
               : now_ms - max_i64(watched->behind_since_ms, watched->since_ms);
}

bool watched_is_unseen(const struct watched *watched, int64_t max_lag_ms, int64_t now_ms)
{
    bool has_never_looked = watched->looked_at_ms == 0 && watched->trouble.code;
    int64_t owed_since_ms = max_i64(watched->owed_since_ms, watched->since_ms);
    return watched->is_lasting || has_never_looked || now_ms - owed_since_ms > max_lag_ms;
}

struct watch_health watched_health(struct arena *arena, const struct watched *watched,
                                   int64_t max_lag_ms, int64_t now_ms)
{
    if (watched->failure.code)
        return (struct watch_health){true, HEALTH_FAILING, watched->failure};
    if (watched_lag_ms(watched, now_ms) > max_lag_ms)
        return (struct watch_health){true, HEALTH_LATE, late(arena, watched), watched->trouble};
    if (watched_is_unseen(watched, max_lag_ms, now_ms))
        return (struct watch_health){true, HEALTH_UNKNOWN, unknown(arena, watched),
                                     watched->trouble};
    return (struct watch_health){true};
}

static void add_to_summary(struct arena *arena, struct watch_summary *summary,
                           const struct watched *row)
{
    if (!summary->error.code && (row->trouble.code || row->state == HEALTH_UNKNOWN)) {
        summary->error = row->trouble.code ? row->trouble : unknown(arena, row);
        summary->error.message =
            text_format(arena, "%s: %s", endpoint_label(arena, &row->ref), summary->error.message);
    }
    summary->looked_at_ms = summary->endpoints++ == 0
                                ? row->looked_at_ms
                                : min_i64(summary->looked_at_ms, row->looked_at_ms);
    if (row->behind_since_ms != 0 &&
        (summary->behind_since_ms == 0 || row->behind_since_ms < summary->behind_since_ms))
        summary->behind_since_ms = row->behind_since_ms;
    if (row->job_id && strcmp(row->job_id, text_or(summary->job_id, "")) > 0)
        summary->job_id = row->job_id;
}

struct watch_summary watch_sum_up(struct arena *arena, const struct watch *watch,
                                  const struct watched_list *rows)
{
    struct watch_summary summary = {.error = watch->error};
    if (!watch_read_request(arena, watch, &(struct sync_request){0}))
        summary.error = watch_damage();
    EACH(row, rows)
        add_to_summary(arena, &summary, row);
    if (summary.error.code)
        summary.status = WATCH_CANNOT_LOOK;
    else if (watch->resolved_at_ms != 0 && summary.looked_at_ms != 0)
        summary.status = WATCH_WATCHING;
    return summary;
}

struct target watched_target(struct arena *arena, const struct watched *watched,
                             const struct target_spec *spec, int64_t now_ms)
{
    struct target target = {
        .tenant = watched->tenant,
        .created_at_ms = now_ms,
        .spec = {.tables = spec->tables,
                 .ignore_tables = spec->ignore_tables,
                 .verify = VERIFY_ONELAKE,
                 .mode = MODE_LOOK},
    };
    target_resolve(arena, &target, &watched->ref);
    return target;
}

struct sync_request watched_request(struct arena *arena, const struct watched *watched,
                                    const struct sync_request *request, struct table_names tables)
{
    const struct endpoint_ref *ref = &watched->ref;
    struct target_spec spec = request->targets.items[watched->position];
    spec.workspace = ref->workspace_id;
    spec.kind = text_equal(ref->item_type, "Lakehouse") ? KIND_LAKEHOUSE : KIND_ITEM;
    spec.item = ref->item_id;
    spec.tables = tables.count > 0 ? tables : spec.tables;
    spec.mode = MODE_ONLY_CHANGED;
    spec.max_lag_ms = 0;
    spec.takes_default_verify = false;
    spec.yields = true;
    struct sync_request job = {.tenant_id = request->tenant_id, .timeout_ms = request->timeout_ms};
    LIST_ADD(arena, &job.targets, spec);
    EACH(label, &request->labels)
        LIST_ADD(arena, &job.labels, *label);
    LIST_ADD(arena, &job.labels, (struct label){WATCH_LABEL, watched->watch});
    return job;
}
