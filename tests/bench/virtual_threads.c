/* The linker sends the product's thread pools here, so that a step can have several calls to
 * OneLake under way in virtual time. Each work item is an actor. */
#include <stdlib.h>

#include "lakesync/base/threads.h"
#include "virtual_time/world.h"

struct threads {
    struct work_item *unstarted;
    size_t unfinished;
    struct actor *waiter;
};

struct threads *new_actors(size_t count_max) __asm__("__wrap_threads_new");
void submit_to_actor(struct threads *threads,
                     struct work_item *work_item) __asm__("__wrap_threads_submit");
void await_actors(struct threads *threads) __asm__("__wrap_threads_free");

/* Its one user submits no more than `count_max` work items. */
struct threads *new_actors(size_t count_max)
{
    return must_calloc(sizeof(struct threads));
}

static void run_one(void *self)
{
    struct threads *threads = self;
    struct work_item *work_item = threads->unstarted;
    threads->unstarted = work_item->next;
    work_item->run(work_item->context);
    if (--threads->unfinished == 0 && threads->waiter)
        world_wake(world_advancing(), threads->waiter);
}

void submit_to_actor(struct threads *threads, struct work_item *work_item)
{
    work_item->next = threads->unstarted;
    threads->unstarted = work_item;
    threads->unfinished++;
    world_spawn(world_advancing(), run_one, threads);
}

void await_actors(struct threads *threads)
{
    while (threads && threads->unfinished > 0) {
        threads->waiter = world_advancing()->running;
        world_sleep_until(world_advancing(), TIME_NEVER);
    }
    free(threads);
}
