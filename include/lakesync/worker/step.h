/* What every kind of step has to work with. */
#pragma once
#include "lakesync/refresh/endpoint.h"
#include "lakesync/refresh/fault.h"
#include "lakesync/worker/engine.h"

struct step {
    const struct engine *engine;
    const struct task *task;
    struct arena *arena;
};

void step_target(const struct step *step);
void step_start(const struct step *step);
void step_poll(const struct step *step);
void step_delivery(const struct step *step);
void step_look_up(const struct step *step);
void step_watch(const struct step *step);
void step_look(const struct step *step);
void step_alert(const struct step *step);

/* These log a failure of the store. */
MUST_USE bool step_read(const struct step *step, tx_function *function, void *context);
/* Runs `function` only if the step still holds its lease, and says whether that was committed. */
bool step_write(const struct step *step, enum durability durability, tx_function *function,
                void *context);
/* The same, with `reads` as for store_write_ahead. */
bool step_write_ahead(const struct step *step, enum durability durability, tx_function *reads,
                      tx_function *function, void *context);

/* Blank if nothing is remembered. Where nothing can be, no NotRun is trusted at first. */
struct endpoint step_load_endpoint(const struct step *step, struct tx *tx, const char *key);

struct moment step_moment(const struct step *step);
void step_log_fault(const char *what, const char *job_id, const struct error *fault);
