#include "lakesync/worker/step.h"

#include "lakesync/base/log.h"
#include "lakesync/store/endpoints.h"

struct guarded {
    const struct task *task;
    tx_function *reads; /* May be NULL. */
    tx_function *function;
    void *context;
    bool was_held;
};

static bool log_failure(const struct step *step, const struct error *err)
{
    LOG(LOG_ERROR, "a step could not use the store", "task", step->task->id, "error", err->message);
    return false;
}

bool step_read(const struct step *step, tx_function *function, void *context)
{
    struct error err;
    return store_read(step->engine->store, step->arena, function, context, &err) ||
           log_failure(step, &err);
}

static void read_ahead(struct tx *tx, void *context)
{
    struct guarded *guarded = context;
    UNREAD(task_is_held(tx, guarded->task));
    if (guarded->reads)
        guarded->reads(tx, guarded->context);
}

static void run_if_held(struct tx *tx, void *context)
{
    struct guarded *guarded = context;
    guarded->was_held = task_is_held(tx, guarded->task);
    if (guarded->was_held)
        guarded->function(tx, guarded->context);
}

bool step_write(const struct step *step, enum durability durability, tx_function *function,
                void *context)
{
    return step_write_ahead(step, durability, NULL, function, context);
}

bool step_write_ahead(const struct step *step, enum durability durability, tx_function *reads,
                      tx_function *function, void *context)
{
    struct guarded guarded = {step->task, reads, function, context};
    struct error err;
    if (!store_write_ahead(step->engine->store, step->arena, durability, read_ahead, run_if_held,
                           &guarded, &err))
        return log_failure(step, &err);
    return guarded.was_held;
}

struct endpoint step_load_endpoint(const struct step *step, struct tx *tx, const char *key)
{
    struct endpoint endpoint = endpoint_load(tx, key);
    if (step->engine->settings->has_no_history && endpoint.lost_refresh == 0)
        endpoint.newest_refresh = endpoint.lost_refresh = REFRESH_BEFORE_HISTORY;
    return endpoint;
}

struct moment step_moment(const struct step *step)
{
    return (struct moment){clock_now_ms(store_clock(step->engine->store)),
                           entropy_next(step->engine->entropy)};
}

void step_log_fault(const char *what, const char *job_id, const struct error *fault)
{
    LOG(fault->fault == FAULT_PACED ? LOG_DEBUG : LOG_WARN, what, "job_id", job_id, "request_id",
        fault->request_id, "code", text_or(fault->cause, error_code_name(fault->code)), "error",
        fault->message);
}
