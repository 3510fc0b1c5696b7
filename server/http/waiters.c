#include "lakesync/http/waiters.h"

#include "lakesync/base/text.h"

static struct waiter_bucket *bucket_of(struct waiters *waiters, const char *key)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (const char *at = key; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 16777619U;
    return &waiters->buckets[hash % COUNT_OF(waiters->buckets)];
}

void waiters_add(struct waiters *waiters, struct waiter *waiter)
{
    struct waiter_bucket *bucket = bucket_of(waiters, waiter->key);
    LIST_INSERT_HEAD(bucket, waiter, link);
    waiters->count++;
}

void waiters_remove(struct waiters *waiters, struct waiter *waiter)
{
    LIST_REMOVE(waiter, link);
    waiters->count--;
}

static void visit_bucket(struct waiter_bucket *bucket, const char *key, void (*visit)(void *))
{
    struct waiter *next = NULL;
    for (struct waiter *waiter = LIST_FIRST(bucket); waiter; waiter = next) {
        next = LIST_NEXT(waiter, link);
        if (!key || text_equal(key, waiter->key))
            visit(waiter->owner);
    }
}

void waiters_visit(struct waiters *waiters, const char *key, void (*visit)(void *owner))
{
    if (key) {
        visit_bucket(bucket_of(waiters, key), key, visit);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(waiters->buckets); i++)
        visit_bucket(&waiters->buckets[i], NULL, visit);
}
