/* A pool of threads that are spawned as needed, up to a limit, and leave when long idle. */
#pragma once
#include "lakesync/base/common.h"

/* Belongs to whoever submits it, who keeps it alive until `run` is called. */
struct work_item {
    void (*run)(void *context);
    void *context;
    struct work_item *next;
};

/* What to call when something that nobody waits for is done. */
struct continuation {
    void (*run)(void *context);
    void *context;
};

struct threads;

MUST_USE struct threads *threads_new(size_t count_max);
/* Runs what was submitted to its end first. */
void threads_free(struct threads *threads);

/* Work items start in order. The submitter bounds how many it has under way. */
void threads_submit(struct threads *threads, struct work_item *work_item);
