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
    const struct item *item; /* The endpoint, if Fabric listed it. */
    bool is_gone;
    int64_t retry_at_ms;
};

static void load(struct tx *tx, void *context)
{
    struct look_up *self = context;
    self->endpoint = endpoint_load(tx, self->key);
}

static bool list(struct look_up *self, const char *query, struct items *out)
{
    const struct step *step = self->step;
    const struct endpoint *endpoint = &self->endpoint;
    struct session session = {step->engine, endpoint->tenant, .is_optional = true};
    struct fabric fabric = session_fabric(&session);
    const char *path =
        text_format(step->arena, "/v1/workspaces/%s/items%s", endpoint->ref.workspace_id, query);
    struct listing listing;
    struct error err;
    if (!item_cache_get(step->engine->item_cache, &fabric, step->arena, endpoint->tenant, path,
                        step->task->due_at_ms, &listing, &err)) {
        if (err.fault == FAULT_PACED)
            self->retry_at_ms = err.retry_at_ms;
        else if (fault_is_temporary(&err))
            self->retry_at_ms = step_moment(step).now_ms + MINUTE_MS;
        return false;
    }
    *out = listing.items;
    return true;
}

static const struct item *with_id(const struct items *items, const char *id)
{
    EACH(item, items)
        if (text_equal(item->id, id))
            return item;
    return NULL;
}

static void ask(struct look_up *self)
{
    const struct endpoint_ref *ref = &self->endpoint.ref;
    struct items endpoints;
    struct items items = {0};
    if (!list(self, "?type=SQLEndpoint", &endpoints))
        return;
    self->item = with_id(&endpoints, ref->sql_endpoint_id);
    if (self->item || (endpoint_has_item(ref) && !list(self, "", &items)))
        return;
    /* An item that is left without any endpoint is broken, not gone. */
    const struct item *owner = with_id(&items, ref->item_id);
    self->is_gone = !owner;
    EACH(other, &endpoints)
        self->is_gone = self->is_gone || text_equal(other->name, owner->name);
}

static void save(struct tx *tx, void *context)
{
    const struct look_up *self = context;
    const char *id = self->step->task->id;
    struct endpoint endpoint = endpoint_load(tx, self->key);
    /* A job that has reached it meanwhile knows better. */
    bool is_current = endpoint.newest_refresh == self->endpoint.newest_refresh;
    if (self->is_gone && is_current) {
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
