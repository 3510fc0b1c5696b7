#include "lakesync/worker/name_threads.h"

#include <stdlib.h>

#include "lakesync/base/threads.h"
#include "lakesync/worker/name_cache.h"

enum { THREADS_MAX = 8 };

struct name_threads {
    struct engine *engine;
    struct threads *threads;
};

struct listing_work {
    struct work_item work_item;
    const struct engine *engine;
    const char *tenant;
};

static void run(void *context)
{
    struct listing_work *work = context;
    name_cache_list_workspaces(work->engine, work->tenant);
    free(work);
}

static void schedule(void *context, const char *tenant)
{
    const struct name_threads *self = context;
    struct listing_work *work = must_calloc(sizeof *work);
    *work = (struct listing_work){{run, work}, self->engine, tenant};
    threads_submit(self->threads, &work->work_item);
}

struct name_threads *name_threads_new(struct engine *engine)
{
    struct name_threads *self = must_calloc(sizeof *self);
    *self = (struct name_threads){engine, threads_new(THREADS_MAX)};
    engine->name_cache = name_cache_new((struct name_cache_scheduler){schedule, self});
    return self;
}

void name_threads_free(struct name_threads *self)
{
    if (!self)
        return;
    threads_free(self->threads);
    name_cache_free(self->engine->name_cache);
    self->engine->name_cache = NULL;
    free(self);
}
