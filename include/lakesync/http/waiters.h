/* Who waits for which key: a hash table that allocates nothing. One thread at a time. */
#pragma once
#include <sys/queue.h>

#include "lakesync/base/common.h"

/* Belongs to its owner, as does its key. */
struct waiter {
    void *owner;
    const char *key;
    LIST_ENTRY(waiter) link;
};

/* Start it zeroed. */
struct waiters {
    LIST_HEAD(waiter_bucket, waiter) buckets[4096];
    size_t count;
};

void waiters_add(struct waiters *waiters, struct waiter *waiter);
void waiters_remove(struct waiters *waiters, struct waiter *waiter);

/* Calls `visit(owner)` for each waiter on `key`, or for all if it is NULL. `visit` may remove that
 * waiter, and no other. */
void waiters_visit(struct waiters *waiters, const char *key, void (*visit)(void *owner));
