/* Asking Fabric once how a refresh stands. This goes on even when its jobs have ended, because
 * the endpoint stays locked and the report may name failing tables. */
#include "lakesync/store/refreshes.h"
#include "lakesync/worker/refresh_step.h"
#include "lakesync/worker/session.h"

static void load(struct tx *tx, void *context)
{
    struct refresh_step *self = context;
    if (!refresh_load(tx, self->step->task->id, &self->refresh))
        self->refresh.stage = REFRESH_QUEUED;
}

void step_poll(const struct step *step)
{
    struct refresh_step self = {step};
    struct refresh *refresh = &self.refresh;
    if (!step_read(step, load, &self) || refresh->stage != REFRESH_POLLING)
        return;
    struct session session = {
        .engine = step->engine,
        .tenant = refresh->tenant,
        .job_id = refresh->job_id,
        .bucket = refresh->operation.api == API_OFFICIAL ? BUCKET_OPERATIONS : BUCKET_GENERAL,
        .is_optional = step_moment(step).now_ms < refresh_suggested_poll_at_ms(refresh),
    };
    struct fabric fabric = session_fabric(&session);
    self.failed = !route_of(refresh->operation.api)
                       ->poll(&fabric, step->arena, refresh, &self.progress, &self.fault);
    refresh_step_save(&self);
}
