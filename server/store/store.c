#include "lakesync/store/store.h"

#include <assert.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "lakesync/base/log.h"
#include "lakesync/store/ahead.h"
#include "lakesync/store/clock.h"
#include "lakesync/store/damage.h"
#include "lakesync/store/readers.h"

enum { BATCH_MAX = 128 };

/* Either a thread waits for it, and has it on its stack, or it has a continuation. */
struct write {
    tx_function *function;
    void *context;
    enum durability durability;
    struct tx tx;
    tx_function *reads; /* May be NULL. */
    bool *out_stored;
    struct continuation then;
    sem_t called; /* Posted when it is first in line, and when it is done. */
    bool is_done;
    struct write *next;
};

struct store {
    const struct driver *driver;
    struct store_settings settings;
    struct store_time time;
    int64_t schema_version;
    bool has_stepped_aside;
    struct store_listener listener;
    struct connection *writer;
    struct readers *readers;

    pthread_mutex_t mutex;
    struct write *first; /* Its thread commits for all who are in line by then. */
    struct write **last_link;
    struct threads *leader; /* Stands in when the first in line has no thread. */
    struct work_item leading;
};

static void lead(void *self);

bool store_is_server(const char *location)
{
    return text_starts_with(location, "postgresql://") || text_starts_with(location, "postgres://");
}

static const struct driver *driver_for(const char *location, struct error *err)
{
    if (store_is_server(location))
        return &postgres_driver;
    if (!strstr(location, "://"))
        return &sqlite_driver;
    error_format(err, ERROR_STORE_UNAVAILABLE, "must be a file or a postgresql:// URL");
    return NULL;
}

bool store_inspect(struct store_settings settings, struct arena *arena, const char **out_state,
                   struct error *err)
{
    const struct driver *driver = driver_for(settings.location, err);
    struct connection *reader = NULL;
    if (!driver || !driver->look(&settings, &reader, err))
        return false;
    struct tx tx = {.arena = arena, .connection = reader, .err = err};
    bool is_current = reader && store_migrations_due(&tx) == 0;
    driver->disconnect(reader);
    *out_state =
        text_format(arena, "%s, %s", driver->name,
                    is_current ? "schema up to date" : "to be set up when the service starts");
    return !tx.failed;
}

bool store_find_other_callers(struct store_settings settings, const char *caller, bool *out_found,
                              struct error *err)
{
    const struct driver *driver = driver_for(settings.location, err);
    struct connection *reader = NULL;
    if (!driver || !driver->look(&settings, &reader, err))
        return false;
    struct tx tx = {.arena = arena_new(), .connection = reader, .err = err};
    *out_found =
        reader && tx_ask(&tx, driver->schema_query).count > 0 &&
        QUERY(&tx, "SELECT 1 FROM jobs WHERE caller <> $1 LIMIT 1", sql_text(caller)).count > 0;
    driver->disconnect(reader);
    arena_free(tx.arena);
    return !tx.failed;
}

static void set_up(struct tx *tx, void *context)
{
    struct store *store = context;
    store_migrate(tx, NULL);
    store->schema_version = rows_integer(tx_ask(tx, SCHEMA_VERSION_QUERY), 0);
    store_time_load(&store->time, tx);
    store->writer->is_migrated = true;
}

struct store *store_open(struct store_settings settings, struct error *err)
{
    const struct driver *driver = driver_for(settings.location, err);
    if (!driver)
        return NULL;
    struct store *store = must_calloc(sizeof *store);
    *store = (struct store){driver, settings, .last_link = &store->first, .leader = threads_new(1),
                            .leading = {lead, store}};
    pthread_mutex_init(&store->mutex, NULL);
    store_time_init(&store->time, &settings, driver->is_shared);
    store->readers = readers_new(store->driver, &store->settings);
    store->writer = store->driver->connect(&store->settings, true, err);
    struct arena *arena = arena_new();
    bool opened = store->writer && store_write(store, arena, DURABLE, set_up, store, err);
    arena_free(arena);
    if (opened)
        return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    threads_free(store->leader);
    readers_free(store->readers);
    store->driver->disconnect(store->writer);
    store_time_destroy(&store->time);
    pthread_mutex_destroy(&store->mutex);
    free(store);
}

bool store_is_shared(const struct store *store)
{
    return store->driver->is_shared;
}

void store_listen(struct store *store, struct store_listener listener)
{
    store->listener = listener;
}

const struct clock *store_clock(const struct store *store)
{
    return &store->time.clock;
}

static bool begin(struct connection *connection, enum tx_mode mode, struct error *err)
{
    connection->memory = (struct tx_memory){0};
    return connection->driver->begin(connection, mode, err);
}

static void run(struct store *store, struct connection *connection, struct write *write)
{
    write->tx.connection = connection;
    write->tx.now_ms = clock_now_ms(store_clock(store));
    if (write->reads)
        tx_read_ahead(&write->tx, write->reads, write->context);
    write->function(&write->tx, write->context);
    if (connection == store->writer)
        damage_mend(&write->tx);
}

static bool check_schema(struct store *store, int64_t version, struct error *err)
{
    if (version <= store->schema_version)
        return true;
    error_format(err, ERROR_STORE_UNAVAILABLE,
                 "the database now has schema %d, which is newer than this lakesync knows (%d)",
                 (int)version, (int)store->schema_version);
    err->hint = "A newer release has taken over. Replace this replica with it.";
    if (!store->has_stepped_aside)
        LOG(LOG_ERROR, "stepping aside for a newer release", "error", err->message);
    store->has_stepped_aside = true;
    return false;
}

/* Of a later write, only the keyed queries can outlast the writes before it. */
static void read_ahead(struct store *store, struct write *const *batch, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct tx tx = batch[i]->tx;
        tx.connection = store->writer;
        tx.look_ahead = i == 0 ? AHEAD_ALL : AHEAD_KEYED;
        if (batch[i]->reads)
            tx_read_ahead(&tx, batch[i]->reads, batch[i]->context);
    }
}

/* A file has one owner, so only a shared store can have been changed by another. */
static bool begin_write(struct store *store, struct write *const *batch, size_t count,
                        struct error *err)
{
    enum tx_mode mode = TX_LAZY_WRITE;
    for (size_t i = 0; i < count; i++)
        mode = batch[i]->durability == DURABLE ? TX_DURABLE_WRITE : mode;
    if (!begin(store->writer, mode, err))
        return false;
    if (!store_is_shared(store))
        return true;
    read_ahead(store, batch, count);
    struct tx tx = {.connection = store->writer, .err = err};
    int64_t asked_at_ms = clock_now_ms(store->time.monotonic);
    ahead_ask(&tx, NULL);
    if (!tx.failed)
        store_time_observe(&store->time, &store->writer->server_state, asked_at_ms);
    /* A newer schema may be why a query failed. */
    return check_schema(store, store->writer->server_state.schema_version, err) && !tx.failed;
}

static bool commit(struct store *store, struct arena *arena, struct error *err)
{
    struct tx tx = {.arena = arena, .connection = store->writer, .err = err};
    int64_t correction = store_time_save(&store->time, &tx);
    if (tx.failed || !store->driver->commit(store->writer, err))
        return false;
    store_time_committed(&store->time, correction);
    return true;
}

/* They stand or fall together: what fails one write, such as a full disk, would fail the others. */
static void commit_batch(struct store *store, struct write *const *batch, size_t count)
{
    struct error err;
    bool ok = begin_write(store, batch, count, &err);
    for (size_t i = 0; ok && i < count; i++) {
        run(store, store->writer, batch[i]);
        ok = !batch[i]->tx.failed;
        if (!ok)
            err = *batch[i]->tx.err;
    }
    if (ok && commit(store, batch[0]->tx.arena, &err))
        return;
    store->driver->roll_back(store->writer);
    for (size_t i = 0; i < count; i++) {
        batch[i]->tx.failed = true;
        *batch[i]->tx.err = err;
    }
}

static void announce(const struct store_listener *listener, const struct tx *tx)
{
    if (tx->failed)
        return;
    if (tx->made_work && listener->on_work)
        listener->on_work(listener->self);
    EACH(ending, &tx->endings)
        if (listener->on_ending)
            listener->on_ending(listener->self, ending);
    EACH(job_id, &tx->news)
        if (listener->on_news)
            listener->on_news(listener->self, *job_id);
}

static void call_to_lead(struct store *store, struct write *first)
{
    if (first->then.run)
        threads_submit(store->leader, &store->leading);
    else
        sem_post(&first->called);
}

static void finish(struct store *store, struct write *write)
{
    write->is_done = true;
    if (!write->then.run) {
        sem_post(&write->called);
        return;
    }
    announce(&store->listener, &write->tx);
    *write->out_stored = !write->tx.failed;
    write->then.run(write->then.context);
}

static void lead(void *self)
{
    struct store *store = self;
    struct write *batch[BATCH_MAX] = {0};
    size_t count = 0;
    pthread_mutex_lock(&store->mutex);
    for (struct write *write = store->first; write && count < BATCH_MAX; write = write->next)
        batch[count++] = write;
    pthread_mutex_unlock(&store->mutex);
    assert(count > 0);
    commit_batch(store, batch, count);

    pthread_mutex_lock(&store->mutex);
    struct write *next = store->first = batch[count - 1]->next;
    if (!next)
        store->last_link = &store->first;
    pthread_mutex_unlock(&store->mutex);
    if (next)
        call_to_lead(store, next);
    for (size_t i = 0; i < count; i++)
        finish(store, batch[i]);
}

static void line_up(struct store *store, struct write *write)
{
    pthread_mutex_lock(&store->mutex);
    *store->last_link = write;
    store->last_link = &write->next;
    bool is_first = store->first == write;
    pthread_mutex_unlock(&store->mutex);
    if (is_first)
        call_to_lead(store, write);
}

bool store_write(struct store *store, struct arena *arena, enum durability durability,
                 tx_function *function, void *context, struct error *err)
{
    return store_write_ahead(store, arena, durability, NULL, function, context, err);
}

bool store_write_ahead(struct store *store, struct arena *arena, enum durability durability,
                       tx_function *reads, tx_function *function, void *context, struct error *err)
{
    struct write write = {
        function, context, durability, {.arena = arena, .caller_arena = arena, .err = err}, reads};
    sem_init(&write.called, 0, 0);
    line_up(store, &write);
    while (sem_wait(&write.called) != 0)
        continue;
    if (!write.is_done)
        lead(store);
    sem_destroy(&write.called);
    announce(&store->listener, &write.tx);
    return !write.tx.failed;
}

void store_submit(struct store *store, struct arena *arena, tx_function *reads,
                  tx_function *function, void *context, bool *out_stored, struct error *err,
                  struct continuation then)
{
    struct write *write = arena_alloc(arena, sizeof *write);
    *write = (struct write){function, context,
                            DURABLE,  {.arena = arena, .caller_arena = arena, .err = err},
                            reads,    .then = then};
    write->out_stored = out_stored;
    line_up(store, write);
}

static void take_damage(struct tx *tx, void *noted)
{
    tx->damage = *(struct damage_list *)noted;
}

bool store_read(struct store *store, struct arena *arena, tx_function *function, void *context,
                struct error *err)
{
    if (text_equal(store->settings.location, STORE_IN_MEMORY)) /* Only the writer can see it. */
        return store_write(store, arena, LAZY, function, context, err);
    struct connection *reader = readers_take(store->readers, err);
    if (!reader)
        return false;
    struct write read = {function, context,
                         .tx = {.arena = arena, .caller_arena = arena, .err = err}};
    read.tx.failed = !begin(reader, TX_READ, err);
    run(store, reader, &read);
    store->driver->roll_back(reader);
    readers_return(store->readers, reader);
    struct error unmended;
    if (read.tx.damage.count > 0 &&
        !store_write(store, arena, DURABLE, take_damage, &read.tx.damage, &unmended))
        LOG(LOG_ERROR, "cannot mend a damaged row", "error", unmended.message);
    return !read.tx.failed;
}
