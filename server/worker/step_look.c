/* A watch's look at one endpoint: read the heads, note the lag, and start a job if it is time. */
#include <string.h>

#include "lakesync/base/log.h"
#include "lakesync/jobs/look.h"
#include "lakesync/jobs/target_health.h"
#include "lakesync/store/histories.h"
#include "lakesync/store/hours.h"
#include "lakesync/store/lifecycle.h"
#include "lakesync/store/watches.h"
#include "lakesync/worker/actions.h"

/* Enough for the most tables that an item may have, and to get past a few that keep failing. */
enum { READS_MAX = 40, FAULTS_MAX = 2 };

struct look_step {
    const struct step *step;
    bool is_loaded;
    struct watched watched;
    struct watch watch;
    struct sync_request request;
    struct endpoint endpoint;
    struct table_histories histories;
    struct target target;
    struct look look;
    struct error fault;
    struct history_changes changes;
    const char *started_job_id;
};

static bool has_verdict(struct tx *tx, const char *failed_job_id)
{
    struct job_view view;
    if (!job_load(tx, failed_job_id, DOCUMENT_BRIEF, &view) || !view.document)
        return false;
    const cJSON *job =
        json_parse(tx->arena, view.document, strlen(view.document), &(struct error){0});
    return code_is_verdict(json_text(json_get(job, "error"), "code"));
}

static void load_last_job(struct tx *tx, const char *job_id, struct look *look)
{
    struct job_view view;
    bool is_loaded = job_id && job_load(tx, job_id, DOCUMENT_NONE, &view);
    look->has_running_job = is_loaded && !status_is_final(view.job.status);
    look->must_back_off =
        is_loaded && view.job.status > STATUS_SUCCEEDED && !has_verdict(tx, job_id);
}

static void load(struct tx *tx, void *context)
{
    struct look_step *self = context;
    const struct watched *watched = &self->watched;
    self->is_loaded = watched_load(tx, task_subject(self->step->task), &self->watched) &&
                      watch_load(tx, watched->watch, &self->watch);
    if (!self->is_loaded)
        return;
    /* Before the histories, so that they hold all that a job which has ended has learned. */
    load_last_job(tx, watched->job_id, &self->look);
    const char *key = endpoint_key(tx->arena, watched->tenant, &watched->ref);
    self->endpoint = endpoint_load(tx, key);
    self->endpoint.tenant = watched->tenant;
    self->endpoint.ref = watched->ref;
    self->histories = histories_load(tx, key);
    self->look.must_back_off = self->look.must_back_off || self->endpoint.health.fault.code;
}

static bool needs_heads(const struct target_work *work)
{
    struct arena *arena = work->step->arena;
    struct table_set *tables = &work->target->tables;
    table_set_take_histories(arena, tables, work->histories, 0);
    table_set_ignore(arena, tables, &work->target->spec.ignore_tables);
    table_set_judge(arena, tables, &work->policy);
    EACH(table, tables)
        if (table->verdict.need == NEED_HEAD)
            return true;
    return false;
}

static bool read_heads(const struct target_work *work, struct error *err)
{
    error_format(err, ERROR_TOO_LARGE, "the item has too many tables for one look");
    for (int reads = 0, faults = 0; needs_heads(work); reads++) {
        if (reads == READS_MAX || faults == FAULTS_MAX)
            return false;
        struct error fault;
        if (read_delta(work, &fault))
            continue;
        *err = fault;
        faults = fault.fault == FAULT_PASSING ? faults + 1 : FAULTS_MAX;
    }
    return true;
}

/* As for a job, only fail_on_findings insists on the status. */
static bool read_mirror_if_due(const struct look_step *self, const struct target_work *work,
                               struct error *err)
{
    return !look_needs_mirror(&self->watched, &self->look) || read_mirror(work, err) ||
           err->fault == FAULT_PACED || !self->look.spec->fail_on_findings;
}

static void look_at_logs(struct look_step *self, const struct target_spec *spec)
{
    const struct step *step = self->step;
    int64_t now_ms = self->look.began_at_ms = step_moment(step).now_ms;
    self->target = watched_target(step->arena, &self->watched, spec, now_ms);
    struct target_work work = {step, &self->target,
                               target_policy(&self->target, &self->endpoint, now_ms),
                               &self->histories};
    self->look.target = &self->target;
    self->look.spec = spec;
    if (!list_folders(&work, &self->fault) || !read_heads(&work, &self->fault) ||
        !read_mirror_if_due(self, &work, &self->fault)) {
        self->look.fault = &self->fault;
        step_log_fault("watch met a fault", NULL, &self->fault);
    }
    work.policy.now_ms = step_moment(step).now_ms;
    self->changes = table_set_history_changes(step->arena, &self->target.tables, &work.policy);
}

static void start_job(struct tx *tx, struct look_step *self, struct watched *watched,
                      struct table_names tables)
{
    struct sync_request request = watched_request(tx->arena, watched, &self->request, tables);
    struct job job =
        job_new(tx->arena, &request, self->watch.caller, tx->now_ms, self->step->engine->entropy);
    struct targets targets = job_make_targets(tx->arena, &job, &request.targets);
    targets.items->ref.workspace_name = watched->ref.workspace_name;
    targets.items->look_up_after_ms = watched->resolved_at_ms - HOUR_MS;
    struct error refusal;
    if (job_accept(tx, &job, &targets, &refusal))
        self->started_job_id = watched->job_id = job.id;
    else
        watched->trouble = problem_from_error(tx->arena, &refusal);
}

static void save(struct tx *tx, void *context)
{
    struct look_step *self = context;
    const struct task *task = self->step->task;
    struct watched watched; /* The watch's round may have changed the row meanwhile. */
    if (!self->is_loaded || !watched_load(tx, task_subject(task), &watched)) {
        task_delete(tx, task->id);
        return;
    }
    if (self->endpoint.health.first_watched_at_ms != 0)
        watched.since_ms = self->endpoint.health.first_watched_at_ms;
    histories_update(tx, &self->endpoint, &self->changes);
    struct look_plan plan = look_conclude(tx->arena, &watched, &self->look, &self->request.schedule,
                                          step_moment(self->step));
    if (plan.starts_job)
        start_job(tx, self, &watched, plan.tables);
    if (watched.behind_since_ms != 0)
        hours_add(tx, endpoint_key(tx->arena, watched.tenant, &watched.ref),
                  (struct hour){.worst_lag_ms = watched_lag_ms(&watched, tx->now_ms)});
    watched_save(tx, &watched, self->request.targets.items[watched.position].max_lag_ms);
    task_schedule(tx, task->id, TASK_LOOK, plan.next_at_ms);
}

/* Whether the watch's caller may still use the workspace. If not, a round deletes the row. */
static bool has_rights(const struct look_step *self)
{
    const struct watch_rights *rights = &self->step->engine->watch_rights;
    struct texts allowed = {0};
    return rights->get &&
           rights->get(rights->self, self->step->arena, self->watch.caller, self->watched.tenant,
                       &allowed) &&
           workspace_is_allowed(&allowed, self->watched.ref.workspace_id);
}

static void put_off(struct tx *tx, void *context)
{
    const struct look_step *self = context;
    task_schedule(tx, self->step->task->id, TASK_LOOK, tx->now_ms + MINUTE_MS);
}

void step_look(const struct step *step)
{
    struct look_step self = {step};
    if (!step_read(step, load, &self))
        return;
    if (self.is_loaded &&
        !(watch_read_request(step->arena, &self.watch, &self.request) &&
          (size_t)self.watched.position < self.request.targets.count && has_rights(&self))) {
        step_write(step, LAZY, put_off, &self);
        return;
    }
    if (self.is_loaded)
        look_at_logs(&self, &self.request.targets.items[self.watched.position]);
    if (!step_write(step, LAZY, save, &self) || !self.started_job_id)
        return;
    LOG(LOG_INFO, "job accepted", "job_id", self.started_job_id, "caller", self.watch.caller,
        "watch", self.watch.name);
    metrics_count(step->engine->metrics, METRIC_JOBS_ACCEPTED, NULL, NULL);
}
