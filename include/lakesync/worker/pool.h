/* The threads that drive the engine. One claims due tasks and renews leases; the rest run steps. */
#pragma once
#include "lakesync/worker/engine.h"

struct pool;

/* Each kind of task has its own share of the workers, and at least one. A step that waits for a
 * slow answer keeps its thread but gives up its worker. */
MUST_USE struct pool *pool_new(const struct engine *engine, size_t workers_max);
void pool_start(struct pool *pool);
/* Claims nothing more, and waits for the steps that are running. */
void pool_stop(struct pool *pool);
void pool_free(struct pool *pool);

/* There may be new work. From any thread. */
void pool_wake(struct pool *pool);

/* How many steps of a kind can be under way, whether they work or wait. */
size_t pool_steps_max(size_t workers_max, enum task_kind kind);
