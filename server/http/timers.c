#include "lakesync/http/timers.h"

#include "lakesync/base/time.h"

static int64_t due_at_ms_of(const struct timers *timers, size_t place)
{
    return place <= timers->count ? timers->items[place - 1]->due_at_ms : TIME_NEVER;
}

static void put(struct timers *timers, struct timer *timer, size_t place)
{
    timers->items[place - 1] = timer;
    timer->place = place;
}

/* Puts a timer into the hole at `place`, after moving the hole to where the timer belongs. */
static void settle(struct timers *timers, struct timer *timer, size_t place)
{
    for (; place > 1 && due_at_ms_of(timers, place / 2) > timer->due_at_ms; place /= 2)
        put(timers, timers->items[place / 2 - 1], place);
    for (;;) {
        size_t child = 2 * place;
        if (due_at_ms_of(timers, child + 1) < due_at_ms_of(timers, child))
            child++;
        if (due_at_ms_of(timers, child) >= timer->due_at_ms)
            break;
        put(timers, timers->items[child - 1], place);
        place = child;
    }
    put(timers, timer, place);
}

void timers_set(struct timers *timers, struct timer *timer, int64_t due_at_ms)
{
    if (timer->place == 0) {
        LIST_ADD(timers->arena, timers, timer);
        timer->place = timers->count;
    }
    timer->due_at_ms = due_at_ms;
    settle(timers, timer, timer->place);
}

void timers_cancel(struct timers *timers, struct timer *timer)
{
    if (timer->place == 0)
        return;
    struct timer *last = timers->items[--timers->count];
    if (last != timer)
        settle(timers, last, timer->place);
    timer->place = 0;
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
