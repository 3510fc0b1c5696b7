/* A stack of its own for blocking code, on the caller's thread. The sanitizers can follow it. */
#pragma once
#include "lakesync/base/common.h"

struct fiber;

/* `run` starts with the first fiber_resume, and must never return. */
MUST_USE struct fiber *fiber_new(void (*run)(void *), void *context);
/* Drops the stack as it stands. */
void fiber_free(struct fiber *fiber);

/* Runs the fiber until it suspends itself. */
void fiber_resume(struct fiber *fiber);
void fiber_suspend(struct fiber *fiber);
