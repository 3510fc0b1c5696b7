#include "lakesync/worker/engine.h"

#include "lakesync/base/log.h"
#include "lakesync/store/jobs.h"
#include "lakesync/store/lifecycle.h"
#include "lakesync/store/retention.h"
#include "lakesync/worker/step.h"

/* How often a replica looks for what the others have done. */
#define REPLICA_POLL_MS (SECOND_MS / 2)
#define RENEW_EVERY_MS (LEASE_MS / 3)

struct ticking {
    const struct engine *engine;
    struct tick *tick;
    bool has_overdue;
};

static void poll_other_replicas(struct tx *tx, struct tick *tick)
{
    /* What stalled this replica may have kept the others from renewing their leases. */
    if (tick->watched_at_ms > 0 && tx->now_ms > tick->watched_at_ms + LEASE_MS / 2)
        tasks_extend_leases(tx, tx->now_ms + RENEW_EVERY_MS);
    if (tx->now_ms >= tick->watched_at_ms + REPLICA_POLL_MS) {
        jobs_report_news(tx, tick->watched_at_ms - REPLICA_POLL_MS);
        tick->watched_at_ms = tx->now_ms;
    }
    tick->next_at_ms = min_i64(tick->next_at_ms, tick->watched_at_ms + REPLICA_POLL_MS);
}

/* Decided by the transaction's time, so that a process never claims what it is running, however
 * long the transaction had to wait. */
static void renew_leases(struct tx *tx, struct tick *tick)
{
    if (tx->now_ms < tick->renew_at_ms)
        return;
    EACH(task, &tick->to_renew)
        task_renew(tx, task);
    tick->renew_at_ms = tx->now_ms + RENEW_EVERY_MS;
}

static void read_due(struct tx *tx, void *context)
{
    const struct ticking *ticking = context;
    jobs_next_deadline_ms(tx);
    tasks_claim(tx, ticking->tick->room, 0, &(struct tasks){0});
}

static void claim(struct tx *tx, void *context)
{
    struct ticking *ticking = context;
    struct tick *tick = ticking->tick;
    renew_leases(tx, tick);
    int64_t deadline_ms = jobs_next_deadline_ms(tx);
    ticking->has_overdue = deadline_ms <= tx->now_ms;
    tick->next_at_ms = min_i64(tick->sweep_at_ms, deadline_ms);
    if (store_is_shared(ticking->engine->store))
        poll_other_replicas(tx, tick);
    int64_t due_at_ms =
        tasks_claim(tx, tick->room, entropy_next(ticking->engine->entropy), &tick->claimed);
    tick->next_at_ms = min_i64(tick->next_at_ms, due_at_ms);
    if (tick->to_renew.count + tick->claimed.count > 0)
        tick->next_at_ms = min_i64(tick->next_at_ms, tick->renew_at_ms);
}

/* Many may be overdue, so other work goes on meanwhile. Steps pass over those that are left. */
static void expire_some(const struct engine *engine, struct arena *arena, struct tick *tick)
{
    struct error err;
    if (store_write(engine->store, arena, DURABLE, jobs_expire, NULL, &err))
        return;
    LOG(LOG_ERROR, "cannot end overdue jobs", "error", err.message);
    tick->next_at_ms = clock_now_ms(store_clock(engine->store)) + SECOND_MS;
}

bool engine_tick(const struct engine *engine, struct arena *arena, struct tick *tick,
                 struct error *err)
{
    struct ticking ticking = {engine, tick};
    tick->claimed = (struct tasks){0};
    if (tick->sweep_at_ms <= clock_now_ms(store_clock(engine->store)))
        tick->sweep_at_ms = store_maintain(engine->store, arena, engine->settings->retention_ms);
    if (!store_write_ahead(engine->store, arena, LAZY, read_due, claim, &ticking, err))
        return false;
    if (ticking.has_overdue)
        expire_some(engine, arena, tick);
    return true;
}

void engine_run(const struct engine *engine, const struct task *task)
{
    static void (*const steps[TASK_KIND_COUNT])(const struct step *) = {
        [TASK_POLL] = step_poll,         [TASK_START] = step_start,     [TASK_TARGET] = step_target,
        [TASK_DELIVERY] = step_delivery, [TASK_LOOK_UP] = step_look_up, [TASK_WATCH] = step_watch,
        [TASK_LOOK] = step_look,         [TASK_ALERT] = step_alert,
    };
    struct step step = {engine, task, arena_new()};
    steps[task->kind](&step);
    arena_free(step.arena);
}

static void count_calls(const struct engine *engine, int change)
{
    if (engine->call_listener.on_change)
        engine->call_listener.on_change(engine->call_listener.self, change);
}

bool engine_send(const struct engine *engine, struct arena *arena, const struct call *call,
                 struct reply *out_reply, struct error *err)
{
    count_calls(engine, 1);
    bool answered = transport_send(&engine->transport, arena, call, out_reply, err);
    count_calls(engine, -1);
    return answered;
}

const char *engine_get_token(const struct engine *engine, struct arena *arena, const char *tenant,
                             const char *scope, struct error *err)
{
    count_calls(engine, 1);
    const char *token =
        tokens_get_soon(engine->tokens, arena, tenant, scope, store_clock(engine->store), err);
    count_calls(engine, -1);
    return token;
}
