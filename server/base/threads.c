#include "lakesync/base/threads.h"

#include <pthread.h>
#include <stdlib.h>

#include "lakesync/base/arena.h"
#include "lakesync/base/log.h"
#include "lakesync/base/time.h"

#define IDLE_MAX_MS (30 * SECOND_MS)

struct threads {
    pthread_mutex_t mutex;
    pthread_cond_t has_work;
    pthread_cond_t has_exited;
    struct work_item *first;
    struct work_item **last_link;
    size_t unfinished;
    size_t count;
    size_t count_max;
    bool closing;
    bool has_unjoined; /* A thread that exits is joined by the next to exit, or by threads_free. */
    pthread_t unjoined;
};

struct threads *threads_new(size_t count_max)
{
    struct threads *threads = must_calloc(sizeof *threads);
    pthread_mutex_init(&threads->mutex, NULL);
    pthread_cond_init(&threads->has_work, NULL);
    pthread_cond_init(&threads->has_exited, NULL);
    threads->last_link = &threads->first;
    threads->count_max = count_max;
    return threads;
}

void threads_free(struct threads *threads)
{
    if (!threads)
        return;
    pthread_mutex_lock(&threads->mutex);
    threads->closing = true;
    pthread_cond_broadcast(&threads->has_work);
    while (threads->count > 0)
        pthread_cond_wait(&threads->has_exited, &threads->mutex);
    pthread_mutex_unlock(&threads->mutex);
    if (threads->has_unjoined)
        pthread_join(threads->unjoined, NULL);
    pthread_cond_destroy(&threads->has_exited);
    pthread_cond_destroy(&threads->has_work);
    pthread_mutex_destroy(&threads->mutex);
    free(threads);
}

/* NULL when the thread should exit: it has long been idle, or the pool is closing. */
static struct work_item *await_work_item(struct threads *threads)
{
    int64_t exit_at_ms = monotonic_ms() + IDLE_MAX_MS;
    while (!threads->first && !threads->closing && monotonic_ms() < exit_at_ms)
        condition_wait(&threads->has_work, &threads->mutex, exit_at_ms - monotonic_ms());
    struct work_item *work_item = threads->first;
    if (work_item)
        threads->first = work_item->next;
    if (!threads->first)
        threads->last_link = &threads->first;
    return work_item;
}

static void *work(void *context)
{
    struct threads *threads = context;
    pthread_mutex_lock(&threads->mutex);
    for (struct work_item *work_item = await_work_item(threads); work_item;
         work_item = await_work_item(threads)) {
        pthread_mutex_unlock(&threads->mutex);
        work_item->run(work_item->context);
        pthread_mutex_lock(&threads->mutex);
        threads->unfinished--;
    }
    if (threads->has_unjoined)
        pthread_join(threads->unjoined, NULL);
    threads->has_unjoined = true;
    threads->unjoined = pthread_self();
    threads->count--;
    pthread_cond_signal(&threads->has_exited);
    pthread_mutex_unlock(&threads->mutex);
    return NULL;
}

static void spawn(struct threads *threads)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 512 * KIB);
    pthread_t thread = 0;
    if (pthread_create(&thread, &attributes, work, threads) == 0)
        threads->count++;
    pthread_attr_destroy(&attributes);
    if (threads->count == 0) {
        LOG(LOG_ERROR, "cannot start a thread");
        abort();
    }
}

void threads_submit(struct threads *threads, struct work_item *work_item)
{
    pthread_mutex_lock(&threads->mutex);
    work_item->next = NULL;
    *threads->last_link = work_item;
    threads->last_link = &work_item->next;
    if (++threads->unfinished > threads->count && threads->count < threads->count_max)
        spawn(threads);
    pthread_mutex_unlock(&threads->mutex);
    pthread_cond_signal(&threads->has_work);
}
