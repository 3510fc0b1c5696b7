#include "lakesync/worker/pool.h"

#include <stdlib.h>
#include <string.h>

#include "lakesync/base/log.h"
#include "lakesync/base/threads.h"

/* A step that has heard nothing from its calls for so long gives up its worker. */
#define WAITING_AFTER_MS 100

/* For 64 workers. A target's step holds its tables while it waits, and the others hold
 * little but a thread and a connection. */
static const struct {
    size_t working;
    size_t under_way;
} shares[TASK_KIND_COUNT] = {
    [TASK_POLL] = {8, 128},    [TASK_START] = {32, 256}, [TASK_TARGET] = {16, 64},
    [TASK_DELIVERY] = {8, 64}, [TASK_LOOK_UP] = {1, 8},  [TASK_WATCH] = {1, 8},
    [TASK_LOOK] = {3, 16},     [TASK_ALERT] = {1, 8},
};

/* A step under way. */
struct run {
    struct work_item work_item;
    struct pool *pool;
    struct task task;
    struct run *next;
    int calls;           /* That are open. */
    int64_t heard_at_ms; /* When one last began or ended. */
    bool is_waiting;     /* It has given up its worker. */
    char id[];
};

/* The steps of one kind. */
struct share {
    size_t working;
    size_t working_max;
    size_t under_way;
    size_t under_way_max;
    bool was_full; /* At the last tick. */
};

struct pool {
    const struct engine *engine;
    struct threads *threads;
    struct work_item dispatcher;

    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_cond_t worker_freed;
    struct share shares[TASK_KIND_COUNT];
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

/* Called with the mutex held. Reading a report takes many times its size, so a step waits for a
 * worker first. A target's step does not, since those that work may be waiting for it.
 * Several threads of one step can get here, and they take one worker between them. */
static void resume(struct pool *pool, struct run *run)
{
    struct share *share = &pool->shares[run->task.kind];
    while (run->is_waiting && run->task.kind != TASK_TARGET && share->working >= share->working_max)
        pthread_cond_wait(&pool->worker_freed, &pool->mutex);
    share->working += run->is_waiting;
    run->is_waiting = false;
}

static void count_calls(void *self, int change)
{
    struct run *run = self;
    pthread_mutex_lock(&run->pool->mutex);
    run->calls += change;
    run->heard_at_ms = monotonic_ms();
    if (run->is_waiting)
        resume(run->pool, run);
    pthread_mutex_unlock(&run->pool->mutex);
}

static void run_step(void *context)
{
    struct run *run = context;
    struct pool *pool = run->pool;
    struct engine engine = *pool->engine;
    engine.call_listener = (struct call_listener){count_calls, run};
    engine_run(&engine, &run->task);
    pthread_mutex_lock(&pool->mutex);
    struct run **link = &pool->runs;
    while (*link != run)
        link = &(*link)->next;
    *link = run->next;
    struct share *share = &pool->shares[run->task.kind];
    share->working--;
    share->under_way--;
    bool was_full = share->was_full;
    pthread_cond_broadcast(&pool->worker_freed);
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
    *run = (struct run){{run_step, run}, pool, *task, pool->runs};
    run->task.id = run->id;
    memcpy(run->id, task->id, id_size);
    pool->runs = run;
    pool->shares[task->kind].working++;
    pool->shares[task->kind].under_way++;
    threads_submit(pool->threads, &run->work_item);
}

static void release_waiting(struct pool *pool)
{
    int64_t silent_since_ms = monotonic_ms() - WAITING_AFTER_MS;
    for (struct run *run = pool->runs; run; run = run->next) {
        if (run->is_waiting || run->calls == 0 || run->heard_at_ms > silent_since_ms)
            continue;
        run->is_waiting = true;
        pool->shares[run->task.kind].working--;
        pthread_cond_broadcast(&pool->worker_freed);
    }
}

/* True if a kind has all its workers in use, of which a step may soon give one up. */
static bool find_room(struct pool *pool, struct tick *tick)
{
    bool lacks_worker = false;
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++) {
        struct share *share = &pool->shares[kind];
        int64_t workers = (int64_t)share->working_max - (int64_t)share->working;
        tick->room[kind] =
            (size_t)clamp_i64(workers, 0, (int64_t)(share->under_way_max - share->under_way));
        share->was_full = tick->room[kind] == 0;
        lacks_worker = lacks_worker || workers <= 0;
    }
    return lacks_worker;
}

static struct tasks running_tasks(const struct pool *pool, struct arena *arena)
{
    struct tasks tasks = {0};
    for (const struct run *run = pool->runs; run; run = run->next)
        LIST_ADD(arena, &tasks,
                 (struct task){text_copy(arena, run->id), run->task.kind, run->task.lease});
    return tasks;
}

/* Gives how long there is nothing to do. */
static int64_t tick_once(struct pool *pool, struct tick *tick)
{
    struct arena *arena = arena_new();
    struct tick before = *tick;
    release_waiting(pool);
    bool lacks_worker = find_room(pool, tick);
    tick->to_renew = running_tasks(pool, arena);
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
        /* What it saw was not told, and what it renewed was not stored. */
        tick->watched_at_ms = before.watched_at_ms;
        tick->renew_at_ms = before.renew_at_ms;
        return SECOND_MS;
    }
    int64_t idle_ms = tick->next_at_ms - clock_now_ms(store_clock(pool->engine->store));
    return lacks_worker ? min_i64(idle_ms, WAITING_AFTER_MS / 2) : idle_ms;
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

static size_t scale(size_t workers, size_t of_64)
{
    return (size_t)max_i64(1, (int64_t)(workers * of_64 / 64));
}

size_t pool_steps_max(size_t workers_max, enum task_kind kind)
{
    return scale(workers_max, shares[kind].under_way);
}

struct pool *pool_new(const struct engine *engine, size_t workers_max)
{
    struct pool *pool = must_calloc(sizeof *pool);
    *pool = (struct pool){.engine = engine, .dispatcher = {dispatch, pool}};
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->changed, NULL);
    pthread_cond_init(&pool->worker_freed, NULL);
    size_t threads_max = 1;
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++) {
        pool->shares[kind].working_max = scale(workers_max, shares[kind].working);
        pool->shares[kind].under_way_max = pool_steps_max(workers_max, kind);
        threads_max += pool->shares[kind].under_way_max;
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
    pthread_cond_destroy(&pool->worker_freed);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}
