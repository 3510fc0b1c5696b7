#include "lakesync/worker/engine.h"

#include "lakesync/store/jobs.h"
#include "lakesync/store/lifecycle.h"
#include "lakesync/store/retention.h"
#include "lakesync/worker/step.h"

/* How often a replica looks for what the others have done. */
#define WATCH_EVERY_MS (SECOND_MS / 2)

struct ticking {
    const struct engine *engine;
    struct tick *tick;
    bool has_overdue;
};

static void watch_other_replicas(struct tx *tx, struct tick *tick)
{
    if (tx->now_ms >= tick->watched_at_ms + WATCH_EVERY_MS) {
        jobs_report_news(tx, tick->watched_at_ms - WATCH_EVERY_MS);
        tick->watched_at_ms = tx->now_ms;
    }
    tick->next_at_ms = min_i64(tick->next_at_ms, tick->watched_at_ms + WATCH_EVERY_MS);
}

static void claim(struct tx *tx, void *context)
{
    struct ticking *ticking = context;
    struct tick *tick = ticking->tick;
    EACH(task, &tick->to_renew)
        task_renew(tx, task);
    int64_t deadline_ms = jobs_next_deadline_ms(tx);
    ticking->has_overdue = deadline_ms <= tx->now_ms;
    tick->next_at_ms = min_i64(tick->sweep_at_ms, deadline_ms);
    if (store_is_shared(ticking->engine->store))
        watch_other_replicas(tx, tick);
    for (enum task_kind kind = 0; kind < TASK_KIND_COUNT; kind++) {
        int64_t due_at_ms = tick->room[kind] > 0 ? tasks_next_due_ms(tx, kind) : TIME_NEVER;
        /* Nothing more is started for a job that is about to be ended. */
        if (due_at_ms <= tx->now_ms && !ticking->has_overdue)
            tasks_claim(tx, kind, tick->room[kind], entropy_next(ticking->engine->entropy),
                        &tick->claimed);
        tick->next_at_ms = min_i64(tick->next_at_ms, due_at_ms);
    }
}

bool engine_tick(const struct engine *engine, struct arena *arena, struct tick *tick,
                 struct error *err)
{
    struct ticking ticking = {engine, tick};
    tick->claimed = (struct tasks){0};
    if (tick->sweep_at_ms <= clock_now_ms(store_clock(engine->store)))
        tick->sweep_at_ms = store_maintain(engine->store, arena, engine->settings->retention_ms);
    return store_write(engine->store, arena, LAZY, claim, &ticking, err) &&
           (!ticking.has_overdue ||
            store_write(engine->store, arena, DURABLE, jobs_expire, NULL, err));
}

void engine_run(const struct engine *engine, const struct task *task)
{
    static void (*const steps[TASK_KIND_COUNT])(const struct step *) = {
        [TASK_POLL] = step_poll,
        [TASK_START] = step_start,
        [TASK_TARGET] = step_target,
        [TASK_DELIVERY] = step_delivery,
    };
    struct step step = {engine, task, arena_new()};
    steps[task->kind](&step);
    arena_free(step.arena);
}
