#include "lakesync/worker/pool.h"

#include <stdlib.h>
#include <string.h>

#include "lakesync/base/log.h"
#include "lakesync/base/threads.h"

#define RENEW_EVERY_MS (LEASE_MS / 3)

static const size_t eighths_of_workers[TASK_KIND_COUNT] = {
    [TASK_POLL] = 1, [TASK_START] = 4, [TASK_TARGET] = 2, [TASK_DELIVERY] = 1};

/* A step under way. */
struct run {
    struct work_item work_item;
    struct pool *pool;
    struct task task;
    struct run *next;
    char id[];
};

struct pool {
    const struct engine *engine;
    struct threads *threads;
    struct work_item dispatcher;
    int64_t renew_at_ms;

    pthread_mutex_t mutex;
    pthread_cond_t changed;
    size_t room[TASK_KIND_COUNT];
    struct run *runs;
    bool is_woken;
    bool is_stopping;
};

void pool_wake(struct pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    pool->is_woken = true;
    pthread_cond_signal(&pool->changed);
    pthread_mutex_unlock(&pool->mutex);
}

static void run_step(void *context)
{
    struct run *run = context;
    struct pool *pool = run->pool;
    engine_run(pool->engine, &run->task);
    pthread_mutex_lock(&pool->mutex);
    struct run **link = &pool->runs;
    while (*link != run)
        link = &(*link)->next;
    *link = run->next;
    bool was_full = pool->room[run->task.kind]++ == 0;
    pthread_mutex_unlock(&pool->mutex);
    free(run);
    if (was_full)
        pool_wake(pool);
}

/* The functions from here to dispatch are called with the mutex held. */

static void launch(struct pool *pool, const struct task *task)
{
    size_t id_size = strlen(task->id) + 1;
    struct run *run = must_calloc(sizeof *run + id_size);
    *run = (struct run){{run_step, run}, pool, {run->id, task->kind, task->lease}, pool->runs};
    memcpy(run->id, task->id, id_size);
    pool->runs = run;
    pool->room[task->kind]--;
    threads_submit(pool->threads, &run->work_item);
}

static struct tasks leases_to_renew(struct pool *pool, struct arena *arena)
{
    struct tasks tasks = {0};
    if (pool->runs && monotonic_ms() < pool->renew_at_ms)
        return tasks;
    pool->renew_at_ms = monotonic_ms() + RENEW_EVERY_MS;
    for (const struct run *run = pool->runs; run; run = run->next)
        LIST_ADD(arena, &tasks,
                 (struct task){text_copy(arena, run->id), run->task.kind, run->task.lease});
    return tasks;
}

/* Gives how long there is nothing to do. */
static int64_t tick_once(struct pool *pool, struct tick *tick)
{
    struct arena *arena = arena_new();
    memcpy(tick->room, pool->room, sizeof tick->room);
    int64_t watched_at_ms = tick->watched_at_ms;
    tick->to_renew = leases_to_renew(pool, arena);
    pthread_mutex_unlock(&pool->mutex);
    struct error err;
    bool ticked = engine_tick(pool->engine, arena, tick, &err);
    if (!ticked)
        LOG(LOG_ERROR, "cannot look for work", "error", err.message);
    pthread_mutex_lock(&pool->mutex);
    if (ticked)
        EACH(task, &tick->claimed)
            launch(pool, task);
    arena_free(arena);
    if (!ticked) {
        tick->watched_at_ms = watched_at_ms; /* What it saw was not told. */
        return SECOND_MS;
    }
    int64_t idle_ms = tick->next_at_ms - clock_now_ms(store_clock(pool->engine->store));
    return pool->runs ? min_i64(idle_ms, pool->renew_at_ms - monotonic_ms()) : idle_ms;
}

static void dispatch(void *context)
{
    struct pool *pool = context;
    struct tick tick = {0};
    pthread_mutex_lock(&pool->mutex);
    while (!pool->is_stopping) {
        pool->is_woken = false;
        int64_t idle_ms = tick_once(pool, &tick);
        if (idle_ms > 0 && !pool->is_woken && !pool->is_stopping)
            condition_wait(&pool->changed, &pool->mutex, idle_ms);
    }
    pthread_mutex_unlock(&pool->mutex);
}

struct pool *pool_new(const struct engine *engine, size_t workers_max)
{
    struct pool *pool = must_calloc(sizeof *pool);
    *pool = (struct pool){.engine = engine, .dispatcher = {dispatch, pool}};
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->changed, NULL);
    size_t threads_max = 1;
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++) {
        size_t share = workers_max * eighths_of_workers[kind] / 8;
        pool->room[kind] = share > 0 ? share : 1;
        threads_max += pool->room[kind];
    }
    pool->threads = threads_new(threads_max);
    return pool;
}

void pool_start(struct pool *pool)
{
    threads_submit(pool->threads, &pool->dispatcher);
}

void pool_stop(struct pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    pool->is_stopping = true;
    pthread_cond_signal(&pool->changed);
    pthread_mutex_unlock(&pool->mutex);
    threads_free(pool->threads);
    pool->threads = NULL;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    pool_stop(pool);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}
