#include "call_rules.h"

#include <string.h>

#include "sql_replies.h"

/* What the service knows of its refresh on one endpoint. */
struct known_refresh {
    const struct worker *sender; /* Of a POST that is not over. */
    int64_t runs_until_ms;
    int failed_polls; /* In a row. */
};

struct call_rules {
    const struct accepted_jobs *jobs;
    struct world *world;
    int64_t silent_until_ms[QUOTA_BUCKET_COUNT];
    struct known_refresh known[]; /* By lakehouse. */
};

static bool is_sure_of_lease(const struct worker *worker)
{
    return !worker->was_frozen && !worker->is_dead;
}

static bool is_known_to_run(const struct call_rules *self, const struct lakehouse *lakehouse)
{
    const struct known_refresh *known = &self->known[lakehouse->index];
    return (known->sender && is_sure_of_lease(known->sender)) ||
           known->runs_until_ms > self->world->now_ms;
}

static void check_room(const struct call_rules *self, const struct lakehouse *lakehouse)
{
    const struct service *service = self->jobs->service;
    if (is_known_to_run(self, lakehouse))
        world_fail(self->world, "a second refresh was sent to l%zu", lakehouse->index);
    int64_t running = 0;
    EACH(other, &service->cloud->tenant->lakehouses)
        running += other->workspace == lakehouse->workspace && is_known_to_run(self, other);
    if (running >= service->settings.workspace_concurrency)
        world_fail(self->world, "a refresh was sent while %d run in w%zu", (int)running,
                   lakehouse->workspace);
}

static bool allows_recreate(const struct requested_target *target, const struct exchange *exchange)
{
    struct refresh_request asked = target->request;
    struct refresh_request sent = exchange->request;
    return target->lakehouse == exchange->lakehouse && asked.recreates &&
           (sent.tables & ~asked.tables) == 0 && (sent.is_selective || !asked.is_selective);
}

static void check_recreate(const struct call_rules *self, const struct exchange *exchange)
{
    EACH(accepted, self->jobs)
        EACH(target, &accepted->requested)
            if (!accepted->cells && allows_recreate(target, exchange))
                return;
    world_fail(self->world, "nobody asked to recreate tables %#x of l%zu", exchange->request.tables,
               exchange->lakehouse->index);
}

static void check_procedure(const struct call_rules *self, const struct worker *worker)
{
    EACH(accepted, self->jobs)
        if (accepted->mode == MODE_CHECK && strstr(worker->task.id, accepted->job.id))
            world_fail(self->world, "check %s called the procedure", accepted->job.id);
}

static void on_call(void *context, const struct worker *worker, const struct exchange *exchange)
{
    struct call_rules *self = context;
    int64_t early_ms = self->silent_until_ms[exchange->bucket] - self->world->now_ms;
    if (early_ms > 0)
        world_fail(self->world, "a call was made %d ms before Retry-After had passed",
                   (int)early_ms);
    if (exchange->route == ROUTE_SQL && strstr(exchange->call->body, PROCEDURE))
        check_procedure(self, worker);
    if (exchange->route == ROUTE_SQL && !worker->lists_names && worker->task.kind == TASK_LOOK)
        world_fail(self->world, "a watch queried SQL to look");
    if (!exchange->starts_refresh)
        return;
    if (exchange->request.recreates)
        check_recreate(self, exchange);
    check_room(self, exchange->lakehouse);
    self->known[exchange->lakehouse->index].sender = worker;
}

static void note_poll(struct call_rules *self, const struct exchange *exchange, bool is_seen)
{
    struct known_refresh *known = &self->known[exchange->run->lakehouse->index];
    known->failed_polls = is_seen && exchange->reply.status == 200 ? 0 : known->failed_polls + 1;
    if (known->failed_polls >= 3 && exchange->reply.status == 500)
        known->runs_until_ms = 0;
}

/* What the service has been told, for the rules about evidence. */
static void note_answer(const struct exchange *exchange, bool is_seen)
{
    if (exchange->has_rows) {
        exchange->run->was_delivered = true;
        exchange->run->was_seen |= is_seen;
    }
    for (size_t t = 0; t < TABLE_COUNT && exchange->listed_tables; t++) {
        struct virtual_table *table = &exchange->lakehouse->tables[t];
        if (exchange->listed_tables >> t & 1)
            table->listed_at_ms = max_i64(table->listed_at_ms, exchange->queried_at_ms);
        if (exchange->versioned_tables >> t & 1 &&
            exchange->queried_at_ms >= table->version_shown_at_ms) {
            table->version_shown_at_ms = exchange->queried_at_ms;
            table->shown_version = exchange->versions[t];
        }
    }
}

static void on_return(void *context, const struct worker *worker, const struct exchange *exchange,
                      bool is_answered)
{
    struct call_rules *self = context;
    int64_t *silent_until_ms = &self->silent_until_ms[exchange->bucket];
    if (is_answered && exchange->reply.status == 429 && !worker->lists_names)
        *silent_until_ms =
            max_i64(*silent_until_ms, self->world->now_ms + exchange->reply.retry_after_ms);
    bool is_seen = is_answered && is_sure_of_lease(worker);
    if (is_answered)
        note_answer(exchange, is_seen);
    if (!exchange->starts_refresh && exchange->run)
        note_poll(self, exchange, is_seen);
    if (exchange->starts_refresh && exchange->run)
        exchange->run->is_from_service = !worker->was_frozen;
    if (!exchange->starts_refresh || self->known[exchange->lakehouse->index].sender != worker)
        return;
    self->known[exchange->lakehouse->index] = (struct known_refresh){
        .runs_until_ms = is_seen && exchange->run ? exchange->run->ends_at_ms : 0};
}

void call_rules_watch(const struct accepted_jobs *jobs)
{
    struct service *service = jobs->service;
    size_t count = service->cloud->tenant->lakehouses.count;
    struct call_rules *self =
        arena_alloc(service->world->arena, sizeof *self + count * sizeof *self->known);
    self->jobs = jobs;
    self->world = service->world;
    service->call_observer = (struct call_observer){on_call, on_return, self};
}
