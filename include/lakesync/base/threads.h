/* A pool of threads that are spawned as needed, up to a limit, and exit when long idle. */
#pragma once
#include "lakesync/base/common.h"

/* Belongs to whoever submits it, who keeps it alive until `run` is called. */
struct work_item {
    void (*run)(void *context);
    void *context;
    struct work_item *next;
};

/* A callback for the end of asynchronous work. */
struct continuation {
    void (*run)(void *context);
    void *context;
};

struct threads;

MUST_USE struct threads *threads_new(size_t count_max);
/* Waits until every submitted work item has run. */
void threads_free(struct threads *threads);

/* Work items start in order. The submitter bounds how many it has under way. */
void threads_submit(struct threads *threads, struct work_item *work_item);
