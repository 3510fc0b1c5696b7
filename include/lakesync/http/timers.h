/* Deadlines, earliest first. Each change costs O(log n). One thread at a time. */
#pragma once
#include "lakesync/base/arena.h"

/* Belongs to its owner, who starts it zeroed and cancels it before freeing it. */
struct timer {
    void *owner;
    int64_t due_at_ms;
    size_t position; /* In the heap, counted from 1; 0 while it is not set. */
};

/* Start with {.arena = arena}. */
struct timers {
    struct arena *arena;
    LIST_OF(struct timer *);
};

/* Sets a timer, or moves one that is set. */
void timers_set(struct timers *timers, struct timer *timer, int64_t due_at_ms);
void timers_cancel(struct timers *timers, struct timer *timer);

/* TIME_NEVER if none is set. */
int64_t timers_next_at_ms(const struct timers *timers);
/* Cancels the earliest timer and returns its owner, if it is due; else NULL. */
void *timers_take_due(struct timers *timers, int64_t now_ms);
