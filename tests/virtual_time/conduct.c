#include "conduct.h"

/* What the service knows of its refresh on one endpoint. */
struct knowledge {
    const struct worker *sender; /* Of a POST that is not over. */
    int64_t runs_until_ms;
    int failed_polls; /* In a row. */
};

struct conduct {
    const struct ledger *ledger;
    struct world *world;
    int64_t silent_until_ms[QUOTA_BUCKET_COUNT];
    struct knowledge known[]; /* By lakehouse. */
};

static bool is_sure_of_lease(const struct worker *worker)
{
    return worker && !worker->was_frozen && !worker->is_dead;
}

static bool is_known_to_run(const struct conduct *self, const struct lakehouse *lakehouse)
{
    const struct knowledge *known = &self->known[lakehouse->index];
    return is_sure_of_lease(known->sender) || known->runs_until_ms > self->world->now_ms;
}

static void check_room(const struct conduct *self, const struct lakehouse *lakehouse)
{
    const struct service *service = self->ledger->service;
    if (is_known_to_run(self, lakehouse))
        world_fail(self->world, "a second refresh was sent to l%zu", lakehouse->index);
    int64_t running = 0;
    EACH(other, &service->gateway->lake->lakehouses)
        running += other->workspace == lakehouse->workspace && is_known_to_run(self, other);
    if (running >= service->settings.workspace_concurrency)
        world_fail(self->world, "a refresh was sent while %d run in w%zu", (int)running,
                   lakehouse->workspace);
}

static bool allows_recreate(const struct claim *claim, const struct exchange *exchange)
{
    struct order asked = claim->order;
    struct order sent = exchange->order;
    return claim->lakehouse == exchange->lakehouse && asked.recreates &&
           (sent.tables & ~asked.tables) == 0 && (sent.is_selective || !asked.is_selective);
}

static void check_recreate(const struct conduct *self, const struct exchange *exchange)
{
    EACH(entry, self->ledger)
        EACH(claim, &entry->claims)
            if (!entry->cells && allows_recreate(claim, exchange))
                return;
    world_fail(self->world, "nobody asked to recreate tables %#x of l%zu", exchange->order.tables,
               exchange->lakehouse->index);
}

static void on_call(void *context, const struct worker *worker, const struct exchange *exchange)
{
    struct conduct *self = context;
    int64_t early_ms = self->silent_until_ms[exchange->bucket] - self->world->now_ms;
    if (early_ms > 0)
        world_fail(self->world, "a call was made %d ms before Retry-After had passed",
                   (int)early_ms);
    if (!exchange->starts_refresh)
        return;
    if (exchange->order.recreates)
        check_recreate(self, exchange);
    check_room(self, exchange->lakehouse);
    self->known[exchange->lakehouse->index].sender = worker;
}

static void note_poll(struct conduct *self, const struct exchange *exchange, bool is_learnt)
{
    struct knowledge *known = &self->known[exchange->run->lakehouse->index];
    known->failed_polls = is_learnt && exchange->reply.status == 200 ? 0 : known->failed_polls + 1;
    if (known->failed_polls >= 3 && exchange->reply.status == 500)
        known->runs_until_ms = 0;
}

static void on_return(void *context, const struct worker *worker, const struct exchange *exchange,
                      bool is_answered)
{
    struct conduct *self = context;
    int64_t *silent_until_ms = &self->silent_until_ms[exchange->bucket];
    if (is_answered && exchange->reply.status == 429)
        *silent_until_ms =
            max_i64(*silent_until_ms, self->world->now_ms + exchange->reply.retry_after_ms);
    bool is_learnt = is_answered && is_sure_of_lease(worker);
    /* If the Failure never got through, no report could give away what a later NotRun hides. */
    if (is_learnt && exchange->has_rows)
        lake_pass_over_failures(exchange->run);
    if (!exchange->starts_refresh && exchange->run)
        note_poll(self, exchange, is_learnt);
    if (!exchange->starts_refresh || self->known[exchange->lakehouse->index].sender != worker)
        return;
    self->known[exchange->lakehouse->index] = (struct knowledge){
        .runs_until_ms = is_learnt && exchange->run ? exchange->run->ends_at_ms : 0};
}

void conduct_watch(const struct ledger *ledger)
{
    struct service *service = ledger->service;
    size_t count = service->gateway->lake->lakehouses.count;
    struct conduct *self =
        arena_alloc(service->world->arena, sizeof *self + count * sizeof *self->known);
    self->ledger = ledger;
    self->world = service->world;
    service->wiretap = (struct wiretap){on_call, on_return, self};
}
