/* Other threads wake the HTTP thread through this queue, and in no other way. */
#pragma once
#include "lakesync/base/text.h"

struct http_connection;

struct wakeups {
    struct arena *arena; /* Holds the lists. NULL if the queue was empty. */
    struct texts keys;
    bool is_for_every_key;
    struct {
        LIST_OF(struct http_connection *);
    } returned; /* Those whose handler has finished on a thread. */
};

struct wakeup_queue;

/* NULL, with errno set, on failure. */
MUST_USE struct wakeup_queue *wakeup_queue_open(void);
void wakeup_queue_close(struct wakeup_queue *queue);

/* Readable while the queue is not empty. */
int wakeup_queue_fd(const struct wakeup_queue *queue);

/* Wakes the requests that are parked on `key`, or all of them for NULL. */
void wakeup_queue_post_key(struct wakeup_queue *queue, const char *key);
void wakeup_queue_post_returned(struct wakeup_queue *queue, struct http_connection *connection);

/* Empties the queue. The caller frees the result's arena. */
MUST_USE struct wakeups wakeup_queue_take(struct wakeup_queue *queue);
