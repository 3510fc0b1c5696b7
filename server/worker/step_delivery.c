/* One attempt to deliver an ended job's callback. It goes out on the bare transport, which adds no
 * token and follows no redirect. */
#include "lakesync/base/log.h"
#include "lakesync/store/jobs.h"
#include "lakesync/worker/occupancy.h"
#include "lakesync/worker/step.h"

enum { DELIVERIES_PER_HOST_MAX = 16 };

struct delivery {
    const struct step *step;
    bool is_loaded;
    struct job_view view;
    int64_t next_at_ms;
};

static void load(struct tx *tx, void *context)
{
    struct delivery *self = context;
    self->is_loaded = job_load(tx, self->step->task->id, DOCUMENT_RESULT, &self->view) &&
                      self->view.job.callback.style != CALLBACK_NONE;
}

static void save(struct tx *tx, void *context)
{
    struct delivery *self = context;
    const struct job *job = &self->view.job;
    if (self->is_loaded)
        job_save_state(tx, job);
    if (self->is_loaded && job->callback.status == CALLBACK_PENDING)
        task_schedule(tx, job->id, TASK_DELIVERY, self->next_at_ms);
    else
        task_delete(tx, self->step->task->id);
}

/* Gives what came of it, for the log. */
static const char *attempt(struct delivery *self)
{
    const struct step *step = self->step;
    const struct callback_settings *settings = &step->engine->settings->callbacks;
    struct job *job = &self->view.job;
    struct error err;
    /* The settings may have changed since the job was accepted. */
    if (!callback_check(step->arena, settings, &job->callback, &err)) {
        callback_close(&job->callback, CALLBACK_ABANDONED);
        return text_copy(step->arena, err.message);
    }
    struct buffer document = {.arena = step->arena};
    job_document_serve(&document, self->view.document, job, job->callback.base_url);
    struct call call = callback_call(step->arena, settings, &job->callback, job->id, document.data,
                                     step_moment(step).now_ms);
    struct reply reply;
    bool answered = engine_send(step->engine, step->arena, &call, &reply, &err);
    struct moment moment = step_moment(step);
    self->next_at_ms = callback_after_attempt(&job->callback, &reply, job->finished_at_ms,
                                              moment.now_ms, moment.random);
    return answered ? text_format(step->arena, "HTTP %d", reply.status)
                    : text_copy(step->arena, err.message);
}

static void deliver(struct delivery *self)
{
    const struct engine *engine = self->step->engine;
    const struct callback *callback = &self->view.job.callback;
    struct occupant occupant = {callback->host, step_moment(self->step).now_ms};
    struct error paced;
    if (!occupancy_enter(engine->occupancy, &occupant, DELIVERIES_PER_HOST_MAX, &paced)) {
        self->next_at_ms = paced.retry_at_ms;
        return;
    }
    const char *outcome = attempt(self);
    occupancy_leave(engine->occupancy, &occupant);
    LOG(callback->status == CALLBACK_DELIVERED ? LOG_INFO : LOG_WARN, "callback tried", "job_id",
        self->view.job.id, "host", callback->host, "status",
        callback_status_names[callback->status], "outcome", outcome);
    metrics_count(engine->metrics, METRIC_CALLBACKS, callback_status_names[callback->status], NULL);
}

void step_delivery(const struct step *step)
{
    struct delivery self = {step};
    if (!step_read(step, load, &self))
        return;
    if (self.is_loaded && self.view.job.callback.status == CALLBACK_PENDING)
        deliver(&self);
    step_write(step, LAZY, save, &self);
}
