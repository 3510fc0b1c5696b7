/* Starting a refresh. Its targets are fixed by a commit before the POST, so each of them was
 * accepted before Fabric began. That commit is durable, or a refresh could run unremembered. */
#include "lakesync/refresh/merge.h"
#include "lakesync/store/endpoints.h"
#include "lakesync/store/refreshes.h"
#include "lakesync/store/results.h"
#include "lakesync/store/targets.h"
#include "lakesync/worker/refresh_step.h"
#include "lakesync/worker/session.h"

#define AWAIT_TARGETS_MS 20

struct start {
    struct refresh_step base;
    struct session session;
    struct merger merger;
    bool found_starting;
};

static void take_targets(struct tx *tx, struct start *self, const struct waiting_targets *waiting)
{
    const struct step *step = self->base.step;
    struct refresh *refresh = &self->base.refresh;
    EACH(target, waiting)
        if (merge_admit(step->arena, &self->merger, &target->need))
            target_mark_refreshing(tx, target->id);
    refresh->job_id = text_split(step->arena, waiting->items->id, ':').items[0];
    refresh->stage = REFRESH_STARTING;
    refresh->operation.api = step->engine->settings->refresh_api;
    refresh->scope = self->merger.scope;
    if (refresh->operation.api == API_LEGACY)
        refresh->scope = (struct scope){.all = true, .recreate = refresh->scope.recreate};
    refresh->target_count = (int64_t)self->merger.count;
    refresh->sent_at_ms = tx->now_ms;
    refresh->timeout_ms = merge_timeout_ms(&self->merger, tx->now_ms);
    refresh_save(tx, refresh);
}

/* Whether more targets are about to join, and those that wait are willing to wait for them. */
static bool awaits_targets(struct tx *tx, const char *key, const struct waiting_targets *waiting)
{
    bool is_patient = waiting->count > 0;
    EACH(target, waiting)
        is_patient = is_patient && target->need.patient_until_ms > tx->now_ms;
    return results_are_awaited(tx, key) || (is_patient && targets_prepare_at(tx, key));
}

/* Watches leave a quarter of a workspace's slots to callers, and half of the quota. */
static bool all_yield(const struct waiting_targets *waiting)
{
    EACH(target, waiting)
        if (!target->need.yields)
            return false;
    return true;
}

static void read_turn(struct tx *tx, void *context)
{
    const char *key = ((struct start *)context)->base.step->task->id;
    UNREAD(refresh_load(tx, key, &(struct refresh){0}));
    targets_waiting_at(tx, key);
    results_are_awaited(tx, key);
    refreshes_count_running(tx, key);
    session_read_budget(tx, &(struct session){.tenant = tenant_of_key(key)});
}

static void take_turn(struct tx *tx, void *context)
{
    struct start *self = context;
    const struct step *step = self->base.step;
    struct refresh *refresh = &self->base.refresh;
    if (!refresh_load(tx, step->task->id, refresh))
        return;
    self->found_starting = refresh->stage == REFRESH_STARTING;
    if (self->found_starting)
        return;
    self->session.tenant = refresh->tenant;
    struct error paced;
    struct waiting_targets waiting = targets_waiting_at(tx, step->task->id);
    bool yields = self->session.is_optional = all_yield(&waiting);
    int64_t slots = step->engine->settings->workspace_concurrency;
    if (awaits_targets(tx, step->task->id, &waiting)) {
        refresh->stage = REFRESH_QUEUED;
        refresh_schedule(tx, refresh, tx->now_ms + AWAIT_TARGETS_MS);
    } else if (waiting.count == 0) {
        refresh_hand_over(tx, refresh, tx->now_ms);
    } else if (refreshes_count_running(tx, step->task->id) >=
               (yields ? max_i64(1, slots * 3 / 4) : slots)) {
        refresh_park(tx, refresh);
    } else if (!session_prepay(tx, &self->session, &paced)) {
        /* A caller that joins a parked refresh makes it due at once. */
        refresh->stage = yields ? REFRESH_PARKED : REFRESH_QUEUED;
        if (!refresh->last_fault.code)
            refresh->last_fault = problem_from_fault(tx->arena, &paced);
        refresh_schedule(tx, refresh, paced.retry_at_ms);
    } else {
        take_targets(tx, self, &waiting);
    }
}

void step_start(const struct step *step)
{
    struct start self = {{step}, {step->engine}};
    struct refresh_step *base = &self.base;
    if (!step_write_ahead(step, DURABLE, read_turn, take_turn, &self) ||
        base->refresh.stage != REFRESH_STARTING)
        return;
    if (self.found_starting) {
        base->failed = true;
        error_format(&base->fault, ERROR_REFRESH_FAILED,
                     "the service was interrupted before it had Fabric's answer");
        base->fault.fault = FAULT_LOST;
    } else {
        self.session.is_optional = false; /* The refresh holds a slot now. */
        self.session.job_id = base->refresh.job_id;
        struct fabric fabric = session_fabric(&self.session);
        base->failed =
            !route_of(base->refresh.operation.api)
                 ->start(&fabric, step->arena, &base->refresh, &base->progress, &base->fault);
    }
    refresh_step_save(base);
}
