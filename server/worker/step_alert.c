/* A destination's turn: try to deliver its pending message, or else see whether one is due. Like a
 * callback, a message goes out on the bare transport, which adds no token and follows no redirect.
 */
#include "lakesync/base/log.h"
#include "lakesync/store/outboxes.h"
#include "lakesync/worker/step.h"

#define UNKNOWN_DESTINATION_RETRY_MS (5 * SECOND_MS)

struct turn {
    const struct step *step;
    const struct alert_settings *settings;
    const struct destination *destination;
    struct outbox outbox;
    struct message message;
};

/* One read, so that a message's details are those of the health that it reports. */
static void load_and_compare(struct tx *tx, void *context)
{
    struct turn *self = context;
    struct outbox *outbox = &self->outbox;
    *outbox = outbox_load(tx, self->destination->id);
    self->message = (struct message){.at_ms = tx->now_ms, .public_url = self->settings->public_url};
    if (outbox->pending.body)
        return;
    struct endpoint_statuses statuses =
        outbox_load_statuses(tx, self->destination, &outbox->alerts);
    struct changes changes =
        alerts_compare(tx->arena, &outbox->alerts, &statuses, self->settings->wait_ms, tx->now_ms);
    outbox_load_details(tx, &changes, &self->message);
}

static void save(struct tx *tx, void *context)
{
    const struct turn *self = context;
    outbox_save(tx, self->destination->id, &self->outbox);
    task_schedule(tx, self->step->task->id, TASK_ALERT,
                  outbox_next_at_ms(&self->outbox, self->settings->wait_ms, tx->now_ms));
}

static void attempt(struct turn *self)
{
    const struct step *step = self->step;
    const struct destination *destination = self->destination;
    const char *id = self->outbox.pending.id;
    struct call call =
        outbox_call(step->arena, destination, &step->engine->settings->callbacks.keys,
                    &self->outbox.pending, step_moment(step).now_ms);
    struct reply reply = {0};
    struct error err;
    bool answered = engine_send(step->engine, step->arena, &call, &reply, &err);
    enum callback_status status =
        outbox_after_attempt(&self->outbox, destination->format, &reply, step_moment(step));
    LOG(status == CALLBACK_DELIVERED ? LOG_INFO : LOG_WARN, "alert tried", "message_id", id,
        "destination", destination->label, "status", callback_status_names[status], "outcome",
        answered ? text_format(step->arena, "HTTP %d", reply.status) : err.message);
    metrics_count(step->engine->metrics, METRIC_ALERTS, callback_status_names[status], NULL);
}

/* The destination was removed, or is known only to other replicas while settings are rolled out. */
static void leave_to_others(struct tx *tx, void *context)
{
    const struct task *task = ((const struct turn *)context)->step->task;
    if (outbox_delete_if_unused(tx, task_subject(task)))
        task_delete(tx, task->id);
    else
        task_schedule(tx, task->id, TASK_ALERT, tx->now_ms + UNKNOWN_DESTINATION_RETRY_MS);
}

void step_alert(const struct step *step)
{
    const struct alert_settings *settings = &step->engine->settings->alerts;
    struct turn self = {step, settings,
                        destinations_find(&settings->destinations, task_subject(step->task))};
    if (!self.destination) {
        step_write(step, LAZY, leave_to_others, &self);
        return;
    }
    if (!step_read(step, load_and_compare, &self))
        return;
    int64_t now_ms = self.message.at_ms;
    bool has_new_message = self.message.count > 0;
    if (has_new_message)
        self.outbox.pending = (struct pending_message){
            id_new(step->arena, now_ms, step->engine->entropy),
            message_render(step->arena, &self.message, self.destination->format), now_ms};
    else if (self.outbox.pending.body && now_ms >= self.outbox.not_before_ms)
        attempt(&self);
    step_write(step, has_new_message ? DURABLE : LAZY, save, &self);
}
