/* The steps that a target takes on its own, before it joins a refresh and after. */
#include "lakesync/jobs/evidence.h"
#include "lakesync/jobs/lessons.h"
#include "lakesync/jobs/sighting.h"
#include "lakesync/jobs/verdict.h"
#include "lakesync/store/endpoints.h"
#include "lakesync/store/jobs.h"
#include "lakesync/store/lifecycle.h"
#include "lakesync/store/targets.h"
#include "lakesync/worker/resolve.h"
#include "lakesync/worker/stages.h"

struct target_step {
    const struct step *step;
    bool is_loaded;
    struct target target;
    struct items expansion; /* What "*" turned out to be. */
    struct lessons lessons;
    int64_t due_at_ms;
};

static void load(struct tx *tx, void *context)
{
    struct target_step *self = context;
    self->lessons.as_of_ms = tx->now_ms;
    self->is_loaded = target_load(tx, self->step->task->id, &self->target);
}

static void move_in(struct arena *arena, struct target *target, const struct item *item)
{
    bool is_new = !text_equal(target->ref.sql_endpoint_id, item->sql_endpoint_id);
    target->ref = (struct endpoint_ref){
        target->ref.workspace_id, item->id, item->type, item->name, item->sql_endpoint_id,
        item->default_schema};
    if (is_new)
        verdict_begin(arena, target);
    target->stage = evidence_needs_preparing(target) ? STAGE_PREPARING : STAGE_WAITING;
    target->retries = 0;
}

static bool resolve(struct target_step *self, struct error *err)
{
    struct arena *arena = self->step->arena;
    struct target *target = &self->target;
    struct session *session = &(struct session){self->step->engine, target->tenant, target->job_id};
    if (!resolve_workspace(session, arena, target, err))
        return false;
    if (spec_covers_workspace(&target->spec))
        return resolve_all(session, arena, target, &self->expansion, err);
    struct item item;
    if (!resolve_item(session, arena, target, &item, err)) {
        if (err->fault == FAULT_BUSY)
            target->look_up_after_ms = step_moment(self->step).now_ms + 1;
        return false;
    }
    move_in(arena, target, &item);
    return true;
}

static void add_child(struct tx *tx, struct target child, const struct item *item)
{
    struct arena *outer = tx_begin_scratch(tx);
    child.spec.workspace = child.ref.workspace_id;
    child.spec.item = item->id;
    child.allowed_workspaces = (struct texts){0};
    child.ref = (struct endpoint_ref){child.ref.workspace_id, item->id, item->type, item->name};
    if (item->provisioning == PROVISIONING_DONE)
        move_in(tx->arena, &child, item);
    target_settle(tx, &child, tx->now_ms);
    tx_end_scratch(tx, outer);
}

/* The first of the new targets takes the ref of the "*". */
static bool expand(struct tx *tx, struct target parent, const struct items *items,
                   struct error *err)
{
    parent.siblings = targets_count(tx, parent.job_id) - 1 + (int64_t)items->count;
    if (parent.siblings > JOB_TARGETS_MAX)
        return FAIL(err, ERROR_TOO_LARGE,
                    "\"*\" in workspace %s would give the job %d targets, and the limit is %d",
                    parent.spec.workspace, (int)parent.siblings, JOB_TARGETS_MAX);
    EACH(item, items) {
        add_child(tx, parent, item);
        parent.position++;
    }
    return true;
}

static void teach_endpoint(struct tx *tx, const struct target_step *self)
{
    struct endpoint endpoint = endpoint_load(
        tx, tenant_key(tx->arena, self->target.tenant, self->target.ref.sql_endpoint_id));
    if (!endpoint.ref.sql_endpoint_id)
        return;
    lessons_teach(tx->arena, &self->lessons, &endpoint);
    endpoint_save(tx, &endpoint);
}

static void save(struct tx *tx, void *context)
{
    struct target_step *self = context;
    struct target *target = &self->target;
    if (target->ref.workspace_id && !guid_is_valid(target->spec.workspace))
        job_resolve_workspace(tx, target->job_id, target->spec.workspace, target->ref.workspace_id);
    if (!lessons_are_empty(&self->lessons))
        teach_endpoint(tx, self);
    struct error err;
    if (self->expansion.count > 0 && expand(tx, *target, &self->expansion, &err))
        return;
    if (self->expansion.count > 0)
        target_fail(tx->arena, target, &err);
    target_settle(tx, target, max_i64(self->due_at_ms, tx->now_ms));
}

static bool verify(struct target_step *self, struct error *err)
{
    const struct step *step = self->step;
    struct target *target = &self->target;
    if (!stage_check_logs(step, target, &self->lessons.pardoned, err))
        return false;
    lessons_draw(step->arena, &self->lessons, target);
    if (sighting_is_open(target) && !stage_ask_sql(step, target, &self->due_at_ms, err))
        return false;
    if (!sighting_is_open(target))
        self->due_at_ms = verdict_decide(step->arena, target, step_moment(step));
    return true;
}

static bool work(struct target_step *self, struct error *err)
{
    switch (self->target.stage) {
    case STAGE_RESOLVING:
        return resolve(self, err);
    case STAGE_PREPARING:
        return stage_prepare(self->step, &self->target, err);
    case STAGE_VERIFYING:
        return verify(self, err);
    case STAGE_WAITING:    /* It has served its back-off, and only joins the queue again. */
    case STAGE_REFRESHING: /* In these two it has moved on, and this step has lost its lease. */
    case STAGE_DONE:
        break;
    }
    return true;
}

void step_target(const struct step *step)
{
    struct target_step self = {step};
    struct target *target = &self.target;
    if (!step_read(step, load, &self) || !self.is_loaded)
        return;
    struct error fault;
    if (!work(&self, &fault)) {
        step_log_fault("target met a fault", target->job_id, &fault);
        self.due_at_ms = target_on_fault(step->arena, target, &fault, step_moment(step));
    }
    step_write(step, target->stage == STAGE_DONE || self.expansion.count > 0 ? DURABLE : LAZY, save,
               &self);
}
