#include "lakesync/store/readers.h"

#include <stdlib.h>

#define WAIT_MAX_MS (5 * SECOND_MS)
enum { KEPT_MAX = 4 };

struct readers {
    const struct driver *driver;
    const struct store_settings *settings;
    pthread_mutex_t mutex;
    pthread_cond_t returned;
    size_t taken;
    struct connection *idle[KEPT_MAX];
    size_t idle_count;
};

struct readers *readers_new(const struct driver *driver, const struct store_settings *settings)
{
    struct readers *readers = must_calloc(sizeof *readers);
    *readers = (struct readers){driver, settings};
    pthread_mutex_init(&readers->mutex, NULL);
    pthread_cond_init(&readers->returned, NULL);
    return readers;
}

void readers_free(struct readers *readers)
{
    while (readers->idle_count > 0)
        readers->driver->disconnect(readers->idle[--readers->idle_count]);
    pthread_cond_destroy(&readers->returned);
    pthread_mutex_destroy(&readers->mutex);
    free(readers);
}

static bool are_all_taken(const struct readers *readers)
{
    return readers->driver->is_shared && readers->taken == KEPT_MAX;
}

struct connection *readers_take(struct readers *readers, struct error *err)
{
    pthread_mutex_lock(&readers->mutex);
    int64_t until_ms = monotonic_ms() + WAIT_MAX_MS;
    while (are_all_taken(readers) && monotonic_ms() < until_ms)
        condition_wait(&readers->returned, &readers->mutex, until_ms - monotonic_ms());
    bool has_room = !are_all_taken(readers);
    readers->taken += has_room;
    struct connection *reader =
        has_room && readers->idle_count > 0 ? readers->idle[--readers->idle_count] : NULL;
    pthread_mutex_unlock(&readers->mutex);
    if (!has_room)
        error_format(err, ERROR_STORE_UNAVAILABLE, "every connection to the database is busy");
    else if (!reader && !(reader = readers->driver->connect(readers->settings, false, err)))
        readers_return(readers, NULL);
    return reader;
}

void readers_return(struct readers *readers, struct connection *reader)
{
    pthread_mutex_lock(&readers->mutex);
    bool is_kept = reader && readers->idle_count < KEPT_MAX;
    if (is_kept)
        readers->idle[readers->idle_count++] = reader;
    readers->taken--;
    pthread_cond_signal(&readers->returned);
    pthread_mutex_unlock(&readers->mutex);
    if (!is_kept)
        readers->driver->disconnect(reader);
}
