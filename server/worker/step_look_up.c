/* Asks Fabric whether an endpoint still exists, so that a deleted one does not stay red. Only a
 * list of its workspace's endpoints that lacks it shows that it is gone: a 404 may mean lost
 * access. */
#include "lakesync/base/log.h"
#include "lakesync/store/health.h"
#include "lakesync/worker/item_cache.h"
#include "lakesync/worker/session.h"
#include "lakesync/worker/step.h"

struct look_up {
    const struct step *step;
    const char *key;
    struct endpoint endpoint;
    bool is_listed;          /* The workspace's endpoints could be listed. */
    const struct item *item; /* The endpoint, if it was among them. */
    int64_t retry_at_ms;
};

static void load(struct tx *tx, void *context)
{
    struct look_up *self = context;
    self->endpoint = endpoint_load(tx, self->key);
}

static void ask(struct look_up *self)
{
    const struct step *step = self->step;
    const struct endpoint *endpoint = &self->endpoint;
    struct session session = {step->engine, endpoint->tenant, .is_optional = true};
    struct fabric fabric = session_fabric(&session);
    const char *path = text_format(step->arena, "/v1/workspaces/%s/items?type=SQLEndpoint",
                                   endpoint->ref.workspace_id);
    struct listing listing;
    struct error err;
    self->is_listed = item_cache_get(step->engine->item_cache, &fabric, step->arena,
                                     endpoint->tenant, path, step->task->due_at_ms, &listing, &err);
    if (!self->is_listed) {
        self->retry_at_ms = err.fault == FAULT_PACED ? err.retry_at_ms : 0;
        return;
    }
    EACH(item, &listing.items)
        if (text_equal(item->id, endpoint->ref.sql_endpoint_id))
            self->item = item;
}

static void save(struct tx *tx, void *context)
{
    const struct look_up *self = context;
    const char *id = self->step->task->id;
    struct endpoint endpoint = endpoint_load(tx, self->key);
    /* A job that has reached it meanwhile knows better. */
    bool is_current = endpoint.newest_refresh == self->endpoint.newest_refresh;
    if (self->is_listed && !self->item && is_current) {
        LOG(LOG_INFO, "endpoint is gone, and was forgotten", "sql_endpoint_id",
            endpoint.ref.sql_endpoint_id, "item", endpoint_label(tx->arena, &endpoint.ref));
        endpoint_forget(tx, self->key);
        task_delete(tx, id);
        return;
    }
    if (self->item) {
        endpoint_save_names(tx, self->key, &(struct endpoint_ref){.name = self->item->name});
        /* The workspace is there, so the job had its name wrong. */
        if (text_equal(endpoint.health.fault.code, error_code_name(ERROR_WORKSPACE_NOT_FOUND)))
            health_record(tx, self->key, &(struct health_event){.clears_fault = true});
    }
    if (self->retry_at_ms > 0)
        task_schedule(tx, id, TASK_LOOK_UP, self->retry_at_ms);
    else if (endpoint.health.state == HEALTH_FAILING)
        task_schedule(tx, id, TASK_LOOK_UP, tx->now_ms + LOOK_UP_EVERY_MS);
    else
        task_delete(tx, id);
}

void step_look_up(const struct step *step)
{
    struct look_up self = {step, task_subject(step->task)};
    if (!step_read(step, load, &self))
        return;
    if (self.endpoint.ref.workspace_id && !self.endpoint.health.is_forgotten)
        ask(&self);
    step_write(step, LAZY, save, &self);
}
