/* Threads of their own for the name cache, so that a listing that hangs holds up no step. */
#pragma once
#include "lakesync/worker/engine.h"

struct name_threads;

/* Gives the engine its name cache. Call it before any step runs. */
MUST_USE struct name_threads *name_threads_new(struct engine *engine);
/* Waits for the listings under way, and takes the cache away. Call it once no step runs. */
void name_threads_free(struct name_threads *self);
