#include "wakeup_queue.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Beyond this many unread keys, everyone is woken instead. */
enum { KEYS_MAX = 4096 };

struct wakeup_queue {
    pthread_mutex_t mutex;
    int event_fd;
    struct wakeups pending;
};

struct wakeup_queue *wakeup_queue_open(void)
{
    int event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (event_fd < 0)
        return NULL;
    struct wakeup_queue *queue = must_calloc(sizeof *queue);
    pthread_mutex_init(&queue->mutex, NULL);
    queue->event_fd = event_fd;
    return queue;
}

void wakeup_queue_close(struct wakeup_queue *queue)
{
    if (!queue)
        return;
    arena_free(queue->pending.arena);
    close(queue->event_fd);
    pthread_mutex_destroy(&queue->mutex);
    free(queue);
}

int wakeup_queue_fd(const struct wakeup_queue *queue)
{
    return queue->event_fd;
}

static struct wakeups *lock_for_posting(struct wakeup_queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    if (!queue->pending.arena) {
        queue->pending.arena = arena_new();
        eventfd_write(queue->event_fd, 1);
    }
    return &queue->pending;
}

void wakeup_queue_post_key(struct wakeup_queue *queue, const char *key)
{
    struct wakeups *wakeups = lock_for_posting(queue);
    if (key && wakeups->keys.count < KEYS_MAX)
        LIST_ADD(wakeups->arena, &wakeups->keys, text_copy(wakeups->arena, key));
    else
        wakeups->is_for_every_key = true;
    pthread_mutex_unlock(&queue->mutex);
}

void wakeup_queue_post_returned(struct wakeup_queue *queue, struct http_connection *connection)
{
    struct wakeups *wakeups = lock_for_posting(queue);
    LIST_ADD(wakeups->arena, &wakeups->returned, connection);
    pthread_mutex_unlock(&queue->mutex);
}

struct wakeups wakeup_queue_take(struct wakeup_queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    eventfd_t count = 0;
    eventfd_read(queue->event_fd, &count);
    struct wakeups wakeups = queue->pending;
    queue->pending = (struct wakeups){0};
    pthread_mutex_unlock(&queue->mutex);
    return wakeups;
}
