#include "world.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "fiber.h"

#define COUNTER_AS_TEXT(name, text) text,
const char *const counter_names[] = {COUNTERS(COUNTER_AS_TEXT)};

struct actor {
    struct world *world;
    struct fiber *fiber;
    void (*run)(void *); /* NULL while it waits to be used again. */
    void *context;
    int64_t wake_at_ms;
    struct actor *next;
};

static struct world *advancing;

static int64_t read_clock(void *self)
{
    const struct world *world = self;
    return world->now_ms;
}

static void free_fibers(void *self)
{
    const struct world *world = self;
    for (struct actor *actor = world->actors; actor; actor = actor->next)
        fiber_free(actor->fiber);
}

struct world *world_new(struct arena *arena, uint64_t seed)
{
    struct world *world = arena_alloc(arena, sizeof *world);
    *world = (struct world){.arena = arena,
                            .seed = seed,
                            .rng = {seed},
                            .entropy = {rng_next, &world->rng},
                            .clock = {read_clock, world},
                            .now_ms = WORLD_START_MS};
    arena_defer(arena, free_fibers, world);
    return world;
}

static void act(void *self)
{
    for (struct actor *actor = self;;) {
        assert(actor->run); /* Only world_spawn wakes an actor that has finished. */
        actor->run(actor->context);
        actor->run = NULL;
        world_sleep_until(actor->world, TIME_NEVER);
    }
}

struct actor *world_spawn(struct world *world, void (*run)(void *), void *context)
{
    struct actor *actor = world->actors;
    while (actor && actor->run)
        actor = actor->next;
    if (!actor) {
        actor = arena_alloc(world->arena, sizeof *actor);
        *actor = (struct actor){world, fiber_new(act, actor), .next = world->actors};
        world->actors = actor;
    }
    actor->run = run;
    actor->context = context;
    actor->wake_at_ms = world->now_ms;
    return actor;
}

void world_sleep_until(struct world *world, int64_t at_ms)
{
    world->running->wake_at_ms = max_i64(at_ms, world->now_ms);
    fiber_suspend(world->running->fiber);
}

void world_sleep(struct world *world, int64_t wait_ms)
{
    world_sleep_until(world, world->now_ms + wait_ms);
}

void world_wake(struct world *world, struct actor *actor)
{
    actor->wake_at_ms = world->now_ms;
}

/* The linker sends pthread_cond_wait here, so that steps can share a look-up in flight. A condition
 * may wake without cause, so a plain sleep keeps its contract. */
int wait_in_virtual_time(pthread_cond_t *condition,
                         pthread_mutex_t *mutex) __asm__("__wrap_pthread_cond_wait");

int wait_in_virtual_time(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    pthread_mutex_unlock(mutex);
    world_sleep(advancing, SECOND_MS / 2);
    return pthread_mutex_lock(mutex);
}

/* Among actors that are due at the same time, each has the same chance. */
static struct actor *pick_next(struct world *world)
{
    struct actor *next = NULL;
    size_t ties = 0;
    for (struct actor *actor = world->actors; actor; actor = actor->next) {
        if (actor->wake_at_ms == TIME_NEVER || (next && actor->wake_at_ms > next->wake_at_ms))
            continue;
        ties = next && actor->wake_at_ms == next->wake_at_ms ? ties + 1 : 1;
        if (ties == 1 || rng_index(&world->rng, ties) == 0)
            next = actor;
    }
    return next;
}

struct world *world_advancing(void)
{
    return advancing;
}

bool world_advance(struct world *world, int64_t until_ms)
{
    struct actor *next = pick_next(world);
    if (!next || next->wake_at_ms > until_ms)
        return false;
    advancing = world;
    world->now_ms = next->wake_at_ms;
    world->running = next;
    fiber_resume(next->fiber);
    world->running = NULL;
    return true;
}

static double elapsed_seconds(const struct world *world)
{
    return (double)(world->now_ms - WORLD_START_MS) / SECOND_MS;
}

void world_note(struct world *world, enum counter what, const char *format, ...)
{
    world->counts[what]++;
    if (!world->is_traced)
        return;
    va_list arguments;
    va_start(arguments, format);
    printf("%9.3f  %-21s ", elapsed_seconds(world), counter_names[what]);
    vprintf(format, arguments);
    printf("\n");
    va_end(arguments);
}

void world_fail(const struct world *world, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("FAILED with --seed %" PRIu64 " at %.3f s: ", world->seed, elapsed_seconds(world));
    vprintf(format, arguments);
    printf("\n");
    va_end(arguments);
    fflush(stdout);
    _Exit(EXIT_FAILURE); /* Steps are still under way, and what they hold is no leak. */
}
