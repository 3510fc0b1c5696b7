#include "lakesync/http/timers.h"

#include "lakesync/base/time.h"

static int64_t due_at_ms_of(const struct timers *timers, size_t position)
{
    return position <= timers->count ? timers->items[position - 1]->due_at_ms : TIME_NEVER;
}

static void put(struct timers *timers, struct timer *timer, size_t position)
{
    timers->items[position - 1] = timer;
    timer->position = position;
}

/* Restores the heap order, with `timer` starting from `position`. */
static void sift(struct timers *timers, struct timer *timer, size_t position)
{
    for (; position > 1 && due_at_ms_of(timers, position / 2) > timer->due_at_ms; position /= 2)
        put(timers, timers->items[position / 2 - 1], position);
    for (;;) {
        size_t child = 2 * position;
        if (due_at_ms_of(timers, child + 1) < due_at_ms_of(timers, child))
            child++;
        if (due_at_ms_of(timers, child) >= timer->due_at_ms)
            break;
        put(timers, timers->items[child - 1], position);
        position = child;
    }
    put(timers, timer, position);
}

void timers_set(struct timers *timers, struct timer *timer, int64_t due_at_ms)
{
    if (timer->position == 0) {
        LIST_ADD(timers->arena, timers, timer);
        timer->position = timers->count;
    }
    timer->due_at_ms = due_at_ms;
    sift(timers, timer, timer->position);
}

void timers_cancel(struct timers *timers, struct timer *timer)
{
    if (timer->position == 0)
        return;
    struct timer *last = timers->items[--timers->count];
    if (last != timer)
        sift(timers, last, timer->position);
    timer->position = 0;
}

int64_t timers_next_at_ms(const struct timers *timers)
{
    return due_at_ms_of(timers, 1);
}

void *timers_take_due(struct timers *timers, int64_t now_ms)
{
    if (timers->count == 0 || timers_next_at_ms(timers) > now_ms)
        return NULL;
    struct timer *timer = timers->items[0];
    timers_cancel(timers, timer);
    return timer->owner;
}
