#include "service.h"

#include <string.h>

#include "lakesync/jobs/plain_request.h"
#include "lakesync/sql/catalog_cache.h"
#include "lakesync/store/lifecycle.h"
#include "lakesync/store/watches.h"
#include "lakesync/worker/item_cache.h"
#include "lakesync/worker/name_cache.h"
#include "lakesync/worker/occupancy.h"
#include "lakesync/worker/pool.h"
#include "lakesync/worker/read_cache.h"
#include "worker.h"

static const struct credential_settings credential = {.tenant_id = "tenant",
                                                      .client_id = "client",
                                                      .client_secret = "secret",
                                                      .authority_url = "https://entra.invalid",
                                                      .fabric_scope = FABRIC_URL "/.default"};

struct submission {
    struct job job;
    struct targets targets;
    struct error err;
    bool is_accepted;
};

static void close_store(void *store)
{
    store_close(store);
}

static void free_item_cache(void *item_cache)
{
    item_cache_free(item_cache);
}

static void free_name_cache(void *name_cache)
{
    name_cache_free(name_cache);
}

static void free_occupancy(void *occupancy)
{
    occupancy_free(occupancy);
}

static void free_catalog_cache(void *catalog_cache)
{
    catalog_cache_free(catalog_cache);
}

static void free_read_cache(void *read_cache)
{
    read_cache_free(read_cache);
}

/* Entra answers at once, and never fails. */
static bool grant_token(void *self, struct arena *arena, const struct call *call,
                        struct reply *out_reply, struct error *err)
{
    static const char body[] = "{\"access_token\":\"virtual\",\"expires_in\":3600}";
    *out_reply = (struct reply){.status = 200, .body = body, .body_size = strlen(body)};
    return true;
}

static void free_tokens(void *tokens)
{
    tokens_free(tokens);
}

static struct store *open_store(struct world *world)
{
    struct error err;
    struct store *store = store_open((struct store_settings){STORE_IN_MEMORY, &world->clock}, &err);
    if (!store)
        world_fail(world, "%s", err.message);
    arena_defer(world->arena, close_store, store);
    return store;
}

void service_transact(struct service *service, struct arena *arena, tx_function *function,
                      void *context)
{
    struct error err;
    if (!store_write(service->engine.store, arena, LAZY, function, context, &err))
        world_fail(service->world, "%s", err.message);
}

/* A new process has the store, and nothing else of the old one's. */
static void boot(struct service *service)
{
    struct world *world = service->world;
    struct engine *engine = &service->engine;
    struct error err;
    engine->tokens = tokens_new(&credential, &engine->transport, &world->clock, &err);
    if (!engine->tokens)
        world_fail(world, "%s", err.message);
    arena_defer(world->arena, free_tokens, engine->tokens);
    engine->item_cache = item_cache_new();
    arena_defer(world->arena, free_item_cache, engine->item_cache);
    engine->name_cache = name_cache_new((struct name_cache_scheduler){worker_list_names, service});
    arena_defer(world->arena, free_name_cache, engine->name_cache);
    engine->occupancy = occupancy_new();
    arena_defer(world->arena, free_occupancy, engine->occupancy);
    engine->catalog_cache = catalog_cache_new();
    arena_defer(world->arena, free_catalog_cache, engine->catalog_cache);
    engine->read_cache = read_cache_new();
    arena_defer(world->arena, free_read_cache, engine->read_cache);
    service_transact(service, world->arena, tasks_reclaim, NULL);
    service->tick = (struct tick){0};
    service->is_down = false;
}

static void count_workers(struct service *service, struct arena *arena)
{
    struct tick *tick = &service->tick;
    tick->to_renew = (struct tasks){0};
    /* Here a step takes no time but for its calls, so workers are never what is lacking. */
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++)
        tick->room[kind] = pool_steps_max(service->workers_max, kind);
    for (const struct worker *worker = service->workers; worker; worker = worker->next) {
        if (worker->lists_names)
            continue;
        tick->room[worker->task.kind] -= !worker->is_dead;
        if (!worker->is_dead && !worker->is_frozen)
            LIST_ADD(arena, &tick->to_renew, worker->task);
    }
}

/* Gives the time of the next tick. */
static int64_t tick_once(struct service *service)
{
    struct arena *arena = arena_new();
    struct error err;
    service->is_woken = false;
    count_workers(service, arena);
    if (!engine_tick(&service->engine, arena, &service->tick, &err))
        world_fail(service->world, "%s", err.message);
    EACH(task, &service->tick.claimed) {
        service->tick.room[task->kind]--;
        worker_start(service, task);
    }
    arena_free(arena);
    int64_t now_ms = service->world->now_ms;
    int64_t renew_at_ms = service->workers ? now_ms + LEASE_MS / 3 : TIME_NEVER;
    return service->is_woken ? now_ms : min_i64(service->tick.next_at_ms, renew_at_ms);
}

static void dispatch(void *self)
{
    for (struct service *service = self;;) {
        struct world *world = service->world;
        if (service->is_down && world->now_ms >= service->up_at_ms) {
            world_note(world, SAW_RESTART, "leases are reclaimed");
            boot(service);
        }
        world_sleep_until(world, service->is_down ? service->up_at_ms : tick_once(service));
    }
}

static void on_work(void *self)
{
    struct service *service = self;
    service->is_woken = true;
    world_wake(service->world, service->dispatcher);
}

static void on_ending(void *self, const struct ending *ending)
{
    const struct service *service = self;
    if (service->listener.on_ending)
        service->listener.on_ending(service->listener.self, ending);
}

static bool allow_watch(const void *self, struct arena *arena, const char *caller,
                        const char *tenant, struct texts *out_workspaces)
{
    return true;
}

struct service *service_new(struct cloud *cloud)
{
    struct world *world = cloud->tenant->world;
    struct service *service = arena_alloc(world->arena, sizeof *service);
    *service = (struct service){
        .world = world,
        .cloud = cloud,
        .settings = {.fabric_url = FABRIC_URL,
                     .fabric_scope = credential.fabric_scope,
                     .legacy_url = FABRIC_URL,
                     .onelake_dfs_url = ONELAKE_URL,
                     .onelake_blob_url = ONELAKE_URL,
                     .onelake_concurrency = 1, /* More would start real threads. */
                     .quota_per_minute = 200,
                     .sql_quota_per_minute = 20,
                     .sql_wait_ms = 2 * MINUTE_MS,
                     .workspace_concurrency = 8,
                     .retention_ms = 7 * DAY_MS},
        .workers_max = 64,
        .engine = {.settings = &service->settings,
                   .store = open_store(world),
                   .transport = {grant_token},
                   .entropy = &world->entropy,
                   .watch_rights = {allow_watch}},
        .dispatcher = world_spawn(world, dispatch, service),
    };
    store_listen(
        service->engine.store,
        (struct store_listener){.on_work = on_work, .on_ending = on_ending, .self = service});
    boot(service);
    return service;
}

static void accept_job(struct tx *tx, void *context)
{
    struct submission *self = context;
    self->is_accepted = job_accept(tx, &self->job, &self->targets, &self->err);
}

struct job service_submit(struct service *service, enum request_kind kind, const char *body)
{
    struct world *world = service->world;
    struct submission self = {0};
    struct sync_request request;
    if (request_parse_as(world->arena, kind, body, strlen(body), &request, &self.err)) {
        self.job = job_new(world->arena, &request, "pipeline", world->now_ms, &world->entropy);
        self.targets = job_make_targets(world->arena, &self.job, &request.targets);
        service_transact(service, world->arena, accept_job, &self);
    }
    if (!self.is_accepted)
        world_fail(world, "%s was refused: %s", body, self.err.message);
    return self.job;
}

static void insert_watch(struct tx *tx, void *watch)
{
    watch_insert(tx, watch);
}

void service_set_watch(struct service *service, const char *body)
{
    struct world *world = service->world;
    struct sync_request request;
    struct error err;
    if (!request_parse_as(world->arena, REQUEST_WATCH, body, strlen(body), &request, &err))
        world_fail(world, "%s was refused: %s", body, err.message);
    struct watch watch = {WATCH_NAME, "operator", plain_request(world->arena, &request),
                          .created_at_ms = world->now_ms};
    service_transact(service, world->arena, insert_watch, &watch);
}

static void delete_watch(struct tx *tx, void *context)
{
    watch_delete(tx, WATCH_NAME);
}

void service_delete_watch(struct service *service)
{
    service_transact(service, service->world->arena, delete_watch, NULL);
}

static void cancel_job(struct tx *tx, void *job_id)
{
    job_cancel(tx, job_id);
}

void service_cancel(struct service *service, const char *job_id)
{
    struct arena *arena = service->world->arena;
    service_transact(service, arena, cancel_job, text_copy(arena, job_id));
}

void service_crash(struct service *service, int64_t down_for_ms)
{
    struct world *world = service->world;
    world_note(world, SAW_CRASH, "down for %d ms", (int)down_for_ms);
    if (!service->empty_store)
        service->empty_store = open_store(world);
    for (struct worker *worker = service->workers; worker; worker = worker->next) {
        worker->is_dead = true;
        worker->engine.store = service->empty_store;
        world_wake(world, worker->actor);
    }
    service->is_down = true;
    service->up_at_ms = world->now_ms + down_for_ms;
    world_wake(world, service->dispatcher);
}
