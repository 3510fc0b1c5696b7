#include "evidence_rules.h"

#include "coverage.h"

const char *const level_names[] = {"reported", "consistent", "visible", "verified", NULL};

/* One table of one ended job. */
struct checked_table {
    struct accepted_jobs *jobs;
    const struct tenant *tenant;
    const struct accepted_job *accepted;
    const struct requested_target *requested;
    size_t index;
    struct virtual_table *table;
    int64_t head;        /* When the job was accepted. */
    const cJSON *target; /* From the document. */
    const cJSON *row;    /* NULL if the document has none. */
};

static void require(const struct checked_table *self, bool holds, const char *otherwise)
{
    if (!holds)
        world_fail(self->tenant->world, "job %s: l%zu.t%zu (head %d, served %d) %s",
                   self->accepted->job.id, self->requested->lakehouse->index, self->index,
                   (int)self->head, (int)self->table->served_version, otherwise);
}

static int64_t version_in(const cJSON *row, const char *member)
{
    int64_t version = VERSION_NONE;
    return json_to_integer(json_get(row, member), 0, INT32_MAX, &version) ? version : VERSION_NONE;
}

/* The row's delta_version. If the table has since been dropped, it may be of either log. */
static int64_t version_judged(const struct checked_table *self)
{
    int64_t delta_version = version_in(self->row, "delta_version");
    if (delta_version == VERSION_NONE || virtual_table_was_dropped_after(self->table, self->head))
        return self->head;
    return self->head - virtual_table_delta_version(self->table, self->head) + delta_version;
}

/* The refresh's row for this table, or one of RESULT_NONE. */
static struct run_row row_in(const struct checked_table *self, const struct refresh_run *run)
{
    return run->lakehouse == self->requested->lakehouse ? run->rows[self->index]
                                                        : (struct run_row){RESULT_NONE};
}

/* The first refresh on which the job may have based this result, or NULL. */
static const struct refresh_run *find_report(const struct checked_table *self, enum result result)
{
    EACH(run, &self->tenant->runs)
        if ((*run)->was_delivered && (*run)->began_at_ms >= self->accepted->job.created_at_ms &&
            row_in(self, *run).result == result)
            return *run;
    return NULL;
}

static int64_t uncovered_version(const struct checked_table *self)
{
    return coverage_first_gap(self->tenant, self->requested->lakehouse, self->index);
}

static bool has_warning(const struct checked_table *self)
{
    JSON_EACH(warning, json_get(self->target, "warnings"))
        if (text_equal(json_text(warning, "code"), "freshness_unknown"))
            return true;
    return false;
}

/* A drop takes away the commits that would show a change, and the job can only say so. */
static bool warns_of_dropped_log(const struct checked_table *self)
{
    return has_warning(self) && (!virtual_table_exists(self->table, self->head) ||
                                 virtual_table_was_dropped_after(self->table, self->head));
}

/* Whether Fabric dated a sync from that time on, and the service cannot know what it left out: the
 * Success was false, or its report, which tells when it began, went to someone else. */
static bool has_misleading_sync(const struct checked_table *self, int64_t since_ms)
{
    EACH(run, &self->tenant->runs) {
        struct run_row row = row_in(self, *run);
        if (row.result == RESULT_SUCCESS && (row.is_false || !(*run)->was_seen) &&
            row.synced_at_ms >= since_ms && row.synced_at_ms <= self->table->synced_at_ms)
            return true;
    }
    return false;
}

/* Whether one of the first `before` refreshes failed it in the service's sight, and that still
 * stands. */
static bool has_seen_failure(const struct checked_table *self, size_t before)
{
    for (size_t i = 0; i < before; i++) {
        const struct refresh_run *run = self->tenant->runs.items[i];
        int64_t version = min_i64(row_in(self, run).version, self->head);
        if (run->was_seen && row_in(self, run).result == RESULT_FAILURE &&
            virtual_table_is_behind(self->table, version) &&
            !has_misleading_sync(self, virtual_table_changed_at_ms(self->table, version)))
            return true;
    }
    return false;
}

static bool has_lost_failure(const struct checked_table *self, size_t before)
{
    for (size_t i = 0; i < before; i++) {
        const struct refresh_run *run = self->tenant->runs.items[i];
        if (run->is_from_service && row_in(self, run).result == RESULT_FAILURE &&
            virtual_table_is_plainly_behind(self->table,
                                            min_i64(row_in(self, run).version, self->head)))
            return true;
    }
    return false;
}

static bool was_called_stale(const struct checked_table *self)
{
    EACH(stale, &self->jobs->stale_tables)
        if (stale->table == self->table && stale->ended_at_ms < self->accepted->job.created_at_ms &&
            virtual_table_is_behind(self->table, stale->version) &&
            !has_misleading_sync(self, stale->last_synced_at_ms + 1))
            return true;
    return false;
}

static void check_memory(const struct checked_table *self, size_t before)
{
    require(self, !has_seen_failure(self, before), "passed, though the service saw it fail");
    require(self, !has_lost_failure(self, before) || warns_of_dropped_log(self),
            "passed, though it failed in a lost report");
    require(self, !was_called_stale(self), "passed, though an earlier job called it stale");
}

static bool was_denied(const struct checked_table *self)
{
    return self->table->is_log_denied &&
           self->table->log_denied_at_ms < self->accepted->job.created_at_ms;
}

static void check_onelake(const struct checked_table *self, enum level evidence)
{
    const struct virtual_table *table = self->table;
    bool is_misdated = virtual_table_is_behind(table, self->head) &&
                       virtual_table_changed_at_ms(table, self->head) > table->synced_at_ms;
    if (evidence == LEVEL_CONSISTENT) {
        require(self, !was_denied(self), "is consistent, though its log cannot be read");
        require(self, !is_misdated, "is consistent, though it changed after its last sync");
    }
    if (self->accepted->verify < LEVEL_CONSISTENT || warns_of_dropped_log(self))
        return;
    require(self, !virtual_table_is_plainly_behind(table, self->head),
            "passed, though its log shows it behind");
    require(self, !is_misdated || has_warning(self), "passed unconfirmed, with no warning");
}

/* A query counts if it was made from `since_ms` on. */
static void check_sql(const struct checked_table *self, enum level evidence, int64_t since_ms)
{
    const struct virtual_table *table = self->table;
    int64_t version = max_i64(self->head, version_judged(self));
    require(self, evidence >= LEVEL_VISIBLE || self->accepted->verify < LEVEL_VISIBLE,
            "passed without SQL's evidence");
    if (evidence >= LEVEL_VISIBLE)
        require(self, table->listed_at_ms >= since_ms, "is visible, but no query listed it");
    if (evidence == LEVEL_VISIBLE && table->has_new_engine && !table->is_log_denied)
        require(self, !virtual_table_is_behind(table, self->head),
                "is visible, though SQL can show that it is behind");
    /* A dropped table's version can look like the new one's. Its columns then tell them apart. */
    bool has_arrived = virtual_table_was_dropped_after(table, table->shown_version) &&
                       !virtual_table_is_behind(table, version);
    if (evidence == LEVEL_VERIFIED)
        require(
            self,
            table->version_shown_at_ms >= since_ms &&
                (has_arrived || table->shown_version >= virtual_table_last_change(table, version)),
            "is verified, but no query showed it unblocked and current");
}

static void check_evidence(const struct checked_table *self, enum level evidence, int64_t since_ms)
{
    require(self, evidence >= self->accepted->min_evidence, "passed on too little evidence");
    world_note(self->tenant->world, (enum counter)(SAW_REPORTED + evidence), "t%zu", self->index);
    check_onelake(self, evidence);
    check_sql(self, evidence, since_ms);
    if (self->accepted->mode != MODE_CHECK &&
        version_in(self->row, "delta_version") != VERSION_NONE &&
        !virtual_table_was_dropped_after(self->table, self->head))
        self->table->known_version = max_i64(self->table->known_version, version_judged(self));
}

static enum level evidence_of(const struct checked_table *self)
{
    return (enum level)text_index(level_names, json_text(self->row, "evidence"));
}

static void check_pass(const struct checked_table *self, enum result result)
{
    const struct refresh_run *report = find_report(self, result);
    require(self, report, "passed without a report that says so");
    check_evidence(self, evidence_of(self), self->accepted->job.created_at_ms);
    check_memory(self, report->index);
}

static size_t count_runs_before_job(const struct checked_table *self)
{
    size_t count = 0;
    EACH(run, &self->tenant->runs)
        count += (*run)->began_at_ms < self->accepted->job.created_at_ms;
    return count;
}

static void check_pass_without_refresh(const struct checked_table *self)
{
    const struct virtual_table *table = self->table;
    bool is_check = self->accepted->mode == MODE_CHECK;
    world_note(self->tenant->world, SAW_SETTLED, "t%zu", self->index);
    require(self, self->accepted->mode != MODE_SYNC, "passed without a report");
    require(self, !was_denied(self), "passed unrefreshed, though its log cannot be read");
    require(self,
            virtual_table_exists(table, max_i64(self->head, version_judged(self))) ||
                virtual_table_head(table) > self->head,
            "passed, though there is no such table");
    require(self, uncovered_version(self) > self->head,
            "passed unrefreshed, though no sync has covered a change");
    int64_t since_ms =
        self->head == VERSION_NONE ? 0 : virtual_table_changed_at_ms(table, self->head);
    check_evidence(self, evidence_of(self),
                   is_check && self->accepted->verify == LEVEL_VISIBLE
                       ? self->accepted->job.created_at_ms
                       : since_ms);
    check_memory(self, count_runs_before_job(self));
}

/* For a table that did not pass, in a target that succeeded. */
static void check_within_lag(const struct checked_table *self)
{
    const struct accepted_job *accepted = self->accepted;
    int64_t version = uncovered_version(self);
    world_note(self->tenant->world, SAW_WITHIN_LAG, "t%zu", self->index);
    require(self, accepted->max_lag_ms > 0, "did not pass, but its target succeeded");
    require(self, !was_denied(self), "is within its lag, though its log cannot be read");
    require(self,
            version > self->head || virtual_table_was_dropped_after(self->table, version - 1) ||
                self->table->log.items[version].at_ms + accepted->max_lag_ms + PLAINLY_LATER_MS >
                    accepted->job.created_at_ms,
            "has been behind for longer than max_lag_seconds");
}

/* The first refresh whose report reached the service after the job was accepted. */
static const struct refresh_run *first_report(const struct checked_table *self)
{
    EACH(run, &self->tenant->runs)
        if ((*run)->was_delivered && (*run)->lakehouse == self->requested->lakehouse &&
            (*run)->began_at_ms >= self->accepted->job.created_at_ms)
            return *run;
    return NULL;
}

static void check_absence(const struct checked_table *self)
{
    const struct refresh_run *report = first_report(self);
    const struct virtual_table *table = self->table;
    require(self, report || self->accepted->mode != MODE_SYNC,
            "is in a target that succeeded without a report");
    require(self, !self->requested->request.is_selective, "was named, but has no verdict");
    if (!virtual_table_exists(table, self->head)) {
        require(self, uncovered_version(self) > self->head,
                "was dropped, but the endpoint has not been told");
        return;
    }
    if (virtual_table_was_dropped_after(table, self->head) ||
        (table->is_log_denied && has_warning(self)))
        return;
    require(self, self->accepted->verify == LEVEL_REPORTED, "is in OneLake, but has no verdict");
    require(self, !has_seen_failure(self, report->index) && !was_called_stale(self),
            "has no verdict, though the service knew that it is behind");
}

static void note_stale(const struct checked_table *self)
{
    struct world *world = self->tenant->world;
    struct stale_table stale = {self->table, version_judged(self), .ended_at_ms = world->now_ms};
    /* On the new engine, only SQL can show that data is missing. */
    if (self->table->has_new_engine &&
        text_equal(json_text(json_get(self->row, "error"), "code"), "not_synced"))
        stale.version = virtual_table_last_schema(self->table, stale.version);
    if (!time_parse(json_text(self->row, "last_synced_at"), &stale.last_synced_at_ms))
        stale.last_synced_at_ms = 0;
    world_note(world, SAW_STALE, "t%zu", self->index);
    LIST_ADD(world->arena, &self->jobs->stale_tables, stale);
}

static void check_table(const struct checked_table *self)
{
    struct world *world = self->tenant->world;
    const char *outcome = json_text(self->row, "outcome");
    bool has_succeeded = text_equal(json_text(self->target, "status"), "succeeded");
    require(self, version_in(self->row, "endpoint_version") <= self->table->served_version,
            "has an endpoint_version that the endpoint never served");
    if (text_equal(outcome, "refreshed"))
        check_pass(self, RESULT_SUCCESS);
    else if (text_equal(outcome, "unchanged") && json_text(self->row, "fabric_status"))
        check_pass(self, RESULT_NOT_RUN);
    else if (text_equal(outcome, "unchanged"))
        check_pass_without_refresh(self);
    else if (has_succeeded && self->row)
        check_within_lag(self);
    else if (has_succeeded)
        check_absence(self);

    /* A check leaves no trace of most of what it finds. */
    if (text_equal(outcome, "stale") && self->accepted->mode != MODE_CHECK)
        note_stale(self);
    else if (text_equal(outcome, "missing"))
        world_note(world, SAW_MISSING, "t%zu", self->index);
    else if (text_equal(outcome, "unverified"))
        world_note(world, SAW_UNVERIFIED, "t%zu", self->index);
    else if (text_equal(outcome, "failed") &&
             text_equal(json_text(self->row, "fabric_status"), "NotRun"))
        world_note(world, SAW_FAILURE_REMEMBERED, "t%zu", self->index);
}

static const cJSON *find_element(const cJSON *array, const char *member, const char *pattern)
{
    JSON_EACH(element, array)
        if (text_matches(pattern, text_or(json_text(element, member), "")))
            return element;
    return NULL;
}

void evidence_rules_check(struct accepted_jobs *jobs, const struct accepted_job *accepted,
                          struct arena *arena, const cJSON *document)
{
    const struct tenant *tenant = jobs->service->cloud->tenant;
    EACH(requested, &accepted->requested) {
        struct lakehouse *lakehouse = requested->lakehouse;
        const cJSON *target = find_element(json_get(document, "targets"), "item_id",
                                           tenant_id(arena, ID_LAKEHOUSE, lakehouse->index));
        if (text_equal(json_text(document, "status"), "succeeded") &&
            !text_equal(json_text(target, "status"), "succeeded"))
            world_fail(tenant->world, "job %s succeeded without l%zu", accepted->job.id,
                       lakehouse->index);
        if (accepted->mode == MODE_CHECK && cJSON_GetArraySize(json_get(target, "refreshes")) > 0)
            world_fail(tenant->world, "check %s took part in a refresh", accepted->job.id);
        tenant_settle(tenant, lakehouse);
        for (size_t t = 0; t < TABLE_COUNT; t++) {
            const cJSON *row =
                find_element(json_get(target, "tables"), "name", text_format(arena, "*t%zu", t));
            if (target_needs_table(requested, t))
                check_table(&(struct checked_table){jobs, tenant, accepted, requested, t,
                                                    &lakehouse->tables[t], requested->heads[t],
                                                    target, row});
        }
    }
}
