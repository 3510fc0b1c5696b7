#include "worker.h"

#include <stdlib.h>
#include <string.h>

#include "lakesync/worker/name_cache.h"

/* Lets others act. False if the process died meanwhile. */
static bool pause_for(struct worker *worker, int64_t wait_ms)
{
    struct world *world = worker->service->world;
    if (!worker->is_dead)
        world_sleep(world, wait_ms);
    if (!worker->is_dead && rng_chance(&world->rng, worker->service->freezes_per_mille)) {
        world_note(world, SAW_FREEZE, "%s", worker->task.id);
        worker->is_frozen = worker->was_frozen = true;
        world_sleep(world, rng_between(&world->rng, LEASE_MS / 2, 6 * LEASE_MS));
        worker->is_frozen = false;
    }
    return !worker->is_dead;
}

/* One way over the network. */
static bool transmit(struct worker *worker, enum counter death, enum counter loss)
{
    struct service *service = worker->service;
    bool is_alive = pause_for(worker, cloud_latency_ms(service->cloud));
    if (is_alive && !rng_chance(&service->world->rng, service->losses_per_mille))
        return true;
    world_note(service->world, is_alive ? loss : death, "%s", worker->task.id);
    return false;
}

static bool round_trip(struct worker *worker, struct exchange *exchange)
{
    struct service *service = worker->service;
    if (!transmit(worker, SAW_DEATH_BEFORE_CALL, SAW_LOST_CALL))
        return false;
    int64_t held_until_ms = cloud_receive(service->cloud, exchange);
    if (held_until_ms > service->world->now_ms)
        world_sleep_until(service->world, held_until_ms);
    cloud_answer(service->cloud, exchange);
    if (!transmit(worker, SAW_DEATH_AFTER_CALL, SAW_LOST_ANSWER))
        return false;
    world_note(service->world, SAW_ANSWER, "%d %.70s", exchange->reply.status,
               exchange->reply.body);
    return true;
}

static bool observe_call(struct worker *worker, struct arena *arena, const struct call *call,
                         struct reply *out_reply)
{
    struct service *service = worker->service;
    const struct call_observer *call_observer = &service->call_observer;
    struct exchange exchange = cloud_read(service->cloud, arena, call);
    world_note(service->world, SAW_CALL, "%s %s %s", call->method, call->url,
               exchange.starts_refresh ? call->body : "");
    if (call_observer->on_call)
        call_observer->on_call(call_observer->self, worker, &exchange);
    bool is_answered = round_trip(worker, &exchange);
    if (call_observer->on_return)
        call_observer->on_return(call_observer->self, worker, &exchange, is_answered);
    if (is_answered)
        *out_reply = exchange.reply;
    return is_answered;
}

static bool send_call(void *self, struct arena *arena, const struct call *call,
                      struct reply *out_reply, struct error *err)
{
    struct worker *worker = self;
    if (!worker->is_dead && observe_call(worker, arena, call, out_reply))
        return true;
    error_format(err, ERROR_REFRESH_FAILED, "the connection was reset");
    err->fault = FAULT_PASSING;
    return false;
}

static void work(void *self)
{
    struct worker *worker = self;
    struct service *service = worker->service;
    bool is_alive = pause_for(worker, rng_between(&service->world->rng, 0, 2));
    if (is_alive && worker->lists_names)
        name_cache_list_workspaces(&worker->engine, NULL);
    else if (is_alive)
        engine_run(&worker->engine, &worker->task);
    struct worker **link = &service->workers;
    while (*link != worker)
        link = &(*link)->next;
    *link = worker->next;
    if (service->tick.room[worker->task.kind] == 0)
        world_wake(service->world, service->dispatcher);
    free(worker);
}

static void note_takeover(const struct service *service, const struct task *task)
{
    for (struct worker *other = service->workers; other; other = other->next) {
        if (!other->is_frozen || other->is_dead || other->is_replaced ||
            !text_equal(other->task.id, task->id))
            continue;
        other->is_replaced = true;
        world_note(service->world, SAW_LEASE_LOST, "%s", task->id);
    }
}

static struct worker *spawn(struct service *service, const struct task *task)
{
    size_t id_size = strlen(task->id) + 1;
    struct worker *worker = must_calloc(sizeof *worker + id_size);
    *worker = (struct worker){.service = service,
                              .engine = service->engine,
                              .task = *task,
                              .actor = world_spawn(service->world, work, worker),
                              .next = service->workers};
    worker->task.id = memcpy(worker + 1, task->id, id_size);
    worker->engine.transport = (struct transport){send_call, worker};
    service->workers = worker;
    return worker;
}

void worker_start(struct service *service, const struct task *task)
{
    note_takeover(service, task);
    spawn(service, task);
}

void worker_list_names(void *service, const char *tenant)
{
    spawn(service, &(struct task){"names"})->lists_names = true;
}
