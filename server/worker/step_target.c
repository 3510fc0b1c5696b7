/* A step of one target: judge its tables, fetch what they need, and store how far it has come. */
#include "lakesync/store/health.h"
#include "lakesync/store/histories.h"
#include "lakesync/store/job_search.h"
#include "lakesync/store/jobs.h"
#include "lakesync/store/lifecycle.h"
#include "lakesync/store/refreshes.h"
#include "lakesync/store/results.h"
#include "lakesync/worker/actions.h"
#include "lakesync/worker/occupancy.h"
#include "lakesync/worker/resolve.h"
#include "lakesync/worker/target_names.h"

enum { ACTIONS_PER_STEP_MAX = 4, STEPS_PER_ITEM_MAX = 4 };

struct target_step {
    const struct step *step;

    /* Loaded. */
    bool is_loaded;
    struct target target;
    const char *result_id;
    struct refresh_result result;
    struct endpoint endpoint;
    struct table_histories histories;
    struct job job;         /* These two only if this step may end the job. */
    struct targets targets; /* All of the job's, once this one is done. */

    /* To be saved. */
    int64_t now_ms; /* When its work was done. */
    bool has_resolved;
    bool has_learned_name;  /* Of its workspace, in this step. */
    bool has_ended;         /* In this step. */
    struct items expansion; /* What "*" turned out to be. */
    struct history_changes changes;
    struct target_row row;
    struct job_end end; /* If it has a job, the job ends. */
};

static void read_job(struct tx *tx, void *context)
{
    const char *id = ((struct target_step *)context)->step->task->id;
    UNREAD(job_load(tx, text_split(tx->arena, id, ':').items[0], DOCUMENT_NONE,
                    &(struct job_view){0}));
}

static void read_facts(struct tx *tx, void *context)
{
    const struct target_step *self = context;
    const char *key = endpoint_key(tx->arena, self->target.tenant, &self->target.ref);
    endpoint_load(tx, key);
    histories_load(tx, key);
    if (self->result_id)
        UNREAD(result_load(tx, self->result_id, &(struct refresh_result){0}));
}

static void load(struct tx *tx, void *context)
{
    struct target_step *self = context;
    struct target *target = &self->target;
    tx_read_ahead(tx, read_job, self);
    if (!target_load(tx, self->step->task->id, target, &self->result_id))
        return;
    /* Only a step that has lost its lease finds its target done before the job's others. */
    if (target->stage == STAGE_DONE && !targets_are_done(tx, target->job_id))
        return;
    struct job_view view;
    /* Nothing more is done for a job that is about to be ended. */
    if (!job_load(tx, target->job_id, DOCUMENT_NONE, &view) ||
        view.job.deadline_at_ms <= tx->now_ms)
        return;
    if (target->siblings == 1 || target->stage == STAGE_DONE)
        self->job = view.job;
    if (target->stage == STAGE_DONE) {
        self->targets = targets_of_job(tx, target->job_id, NULL);
    } else if (target->progress.has_begun) {
        tx_read_ahead(tx, read_facts, self);
        const char *key = endpoint_key(tx->arena, target->tenant, &target->ref);
        self->endpoint = step_load_endpoint(self->step, tx, key);
        self->endpoint.tenant = target->tenant;
        self->endpoint.ref = target->ref;
        self->histories = histories_load(tx, key);
    }
    self->is_loaded = !self->result_id || result_load(tx, self->result_id, &self->result);
}

static bool resolve(struct target_step *self, struct error *err)
{
    struct arena *arena = self->step->arena;
    struct target *target = &self->target;
    struct session *session = &(struct session){self->step->engine, target->tenant, target->job_id,
                                                .is_optional = target->spec.yields};
    if (!resolve_workspace(session, arena, target, err))
        return false;
    self->has_resolved = true;
    if (spec_covers_workspace(&target->spec))
        return resolve_all(session, arena, target, &self->expansion, err);
    struct item item;
    if (!resolve_item(session, arena, target, &item, err)) {
        if (err->fault == FAULT_BUSY)
            target->look_up_after_ms = step_moment(self->step).now_ms + 1;
        return false;
    }
    struct endpoint_ref ref = resolve_ref(target, &item);
    target_resolve(arena, target, &ref);
    return true;
}

static struct check_policy policy_of(const struct target_step *self)
{
    return target_policy(&self->target, &self->endpoint, step_moment(self->step).now_ms);
}

static bool fetch(const struct target_work *work, enum target_action action, struct error *err)
{
    static bool (*const actions[])(const struct target_work *, struct error *) = {
        [ACTION_WRITE_TEST_TABLES] = write_test_tables,
        [ACTION_LIST_FOLDERS] = list_folders,
        [ACTION_READ_DELTA] = read_delta,
        [ACTION_READ_SQL] = read_sql,
        [ACTION_READ_MIRROR] = read_mirror,
    };
    /* A SQL endpoint gets one query at a time anyway. */
    if (action == ACTION_READ_SQL)
        return actions[action](work, err);
    struct occupancy *occupancy = work->step->engine->occupancy;
    struct occupant occupant = {work->target->ref.item_id, step_moment(work->step).now_ms};
    if (!occupancy_enter(occupancy, &occupant, STEPS_PER_ITEM_MAX, err))
        return false;
    bool fetched = actions[action](work, err);
    occupancy_leave(occupancy, &occupant);
    return fetched;
}

static void act(struct target_step *self, enum target_action action)
{
    struct target *target = &self->target;
    struct target_work work = {self->step, target, policy_of(self), &self->histories};
    int64_t retries = target->retries;
    struct error fault;
    bool acted = action == ACTION_RESOLVE ? resolve(self, &fault) : fetch(&work, action, &fault);
    target_names_recall(self->step->engine, self->step->arena, target);
    if (acted) {
        target->retries = target->retries == retries ? 0 : target->retries;
        return;
    }
    step_log_fault("target met a fault", target->job_id, &fault);
    target_on_fault(self->step->arena, target, &fault, step_moment(self->step));
}

/* `full_refresh` is as for table_set_take_histories. */
static struct target_plan judge(struct target_step *self, int64_t full_refresh)
{
    struct arena *arena = self->step->arena;
    struct target *target = &self->target;
    struct check_policy policy = policy_of(self);
    if (!status_is_final(target->status)) {
        table_set_take_histories(arena, &target->tables, &self->histories, full_refresh);
        table_set_ignore(arena, &target->tables, &target->spec.ignore_tables);
        table_set_judge(arena, &target->tables, &policy);
        self->changes = table_set_history_changes(arena, &target->tables, &policy);
    }
    return target_advance(arena, target, policy.now_ms);
}

/* A new stage, or a turn to or from SQL, is stored before its first call, so that the job shows
 * what it is waiting for. */
static struct target_plan work(struct target_step *self)
{
    struct target *target = &self->target;
    enum stage stored_stage = target->stage;
    bool stored_asks_sql = target->progress.asks_sql;
    target_names_recall(self->step->engine, self->step->arena, target);
    int64_t full_refresh = self->result_id
                               ? target_take_result(self->step->arena, target, &self->result,
                                                    &self->endpoint, step_moment(self->step))
                               : 0;
    struct target_plan plan = judge(self, full_refresh);
    if (result_is_large(&self->result))
        return plan; /* Others wait for their turn, so calls are left to the next step. */
    for (int actions = 0; actions < ACTIONS_PER_STEP_MAX && self->expansion.count == 0 &&
                          plan.action < ACTION_JOIN_QUEUE && plan.stage == stored_stage &&
                          target->progress.asks_sql == stored_asks_sql &&
                          plan.due_at_ms <= step_moment(self->step).now_ms;
         actions++) {
        act(self, plan.action);
        plan = judge(self, 0);
    }
    return plan;
}

static void add_child(struct tx *tx, struct target child, const struct item *item)
{
    struct arena *outer = tx_begin_scratch(tx);
    child.spec.workspace = child.ref.workspace_id;
    child.spec.item = item->id;
    child.allowed_workspaces = (struct texts){0};
    struct endpoint_ref ref = resolve_ref(&child, item);
    child.ref = (struct endpoint_ref){ref.workspace_id, ref.item_id, ref.item_type, ref.name,
                                      .workspace_name = ref.workspace_name};
    if (item->provisioning == PROVISIONING_DONE)
        target_resolve(tx->arena, &child, &ref);
    job_index_endpoint(tx, child.job_id, &child.ref);
    struct target_row row =
        target_pack(tx->arena, &child, target_advance(tx->arena, &child, tx->now_ms), tx->now_ms);
    target_settle(tx, &row);
    tx_end_scratch(tx, outer);
}

/* The first of the new targets takes the place of the "*". */
static void expand(struct tx *tx, struct target parent, const struct items *items)
{
    int64_t count = targets_count(tx, parent.job_id) - 1 + (int64_t)items->count;
    if (count > JOB_TARGETS_MAX) {
        struct error err;
        error_format(&err, ERROR_TOO_LARGE,
                     "\"*\" in workspace %s would give the job %d targets, and the limit is %d",
                     parent.spec.workspace, (int)count, JOB_TARGETS_MAX);
        target_fail(tx->arena, &parent, problem_from_error(tx->arena, &err));
        struct target_row row =
            target_pack(tx->arena, &parent, target_next(&parent, tx->now_ms), tx->now_ms);
        target_settle(tx, &row);
        return;
    }
    health_hasten_look_ups(tx, parent.ref.workspace_id, NULL);
    parent.siblings = count;
    EACH(item, items) {
        add_child(tx, parent, item);
        parent.position++;
    }
}

static void read_for_save(struct tx *tx, void *context)
{
    const struct target_step *self = context;
    if (self->row.need)
        refresh_exists(tx, self->row.queue);
    if (self->has_ended)
        health_read_for_target(tx, &self->target);
}

static void save(struct tx *tx, void *context)
{
    struct target_step *self = context;
    const struct target *target = &self->target;
    if (self->has_resolved && !guid_is_valid(target->spec.workspace))
        job_resolve_workspace(tx, target->job_id, target->spec.workspace, target->ref.workspace_id);
    histories_update(tx, &self->endpoint, &self->changes);
    if (self->has_resolved || self->has_learned_name)
        job_index_endpoint(tx, target->job_id, &target->ref);
    if (self->has_ended)
        health_record_target(tx, target, self->now_ms);
    if (self->expansion.count > 0)
        expand(tx, *target, &self->expansion);
    else if (self->end.job.id)
        job_end_save(tx, &self->end);
    else
        target_settle(tx, &self->row);
    if (self->result_id)
        result_release(tx, self->result_id);
    /* A fault may stand in for a large result that could not be read. */
    if (result_is_large(&self->result) || self->result.attempt.fault.code)
        results_pass_turns(tx);
}

void step_target(const struct step *step)
{
    struct target_step self = {step};
    struct target *target = &self.target;
    if (!step_read(step, load, &self) || !self.is_loaded)
        return;
    bool was_done = target->stage == STAGE_DONE;
    bool had_name = target->ref.workspace_name;
    struct target_plan plan = work(&self);
    self.has_learned_name = !had_name && target->ref.workspace_name;
    self.now_ms = step_moment(step).now_ms;
    bool is_done = plan.stage == STAGE_DONE;
    self.has_ended = is_done && !was_done;
    if (is_done && target->siblings == 1)
        self.targets = (struct targets){target, 1, 1};
    if (self.job.id && self.targets.count > 0)
        self.end = job_end_render(step->arena, self.job, &self.targets, self.now_ms);
    else
        self.row = target_pack(step->arena, target, plan, self.now_ms);
    step_write_ahead(step, is_done || self.expansion.count > 0 ? DURABLE : LAZY, read_for_save,
                     save, &self);
}
