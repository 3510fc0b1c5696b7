#include "lakesync/sql/catalog_cache.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lakesync/base/lru.h"
#include "lakesync/sql/queries.h"

#define QUERY_GAP_MS (SECOND_MS / 2)
#define BUSY_WAIT_MS (SECOND_MS / 4)
#define CATALOG_LIFE_MS (20 * SECOND_MS)
#define ENTRY_LIFE_MS (15 * MINUTE_MS)
#define VIEW_ABSENT_MS (5 * MINUTE_MS)
#define VIEW_REQUIRED_MS HOUR_MS

enum { ENTRIES_MAX = 2048, FAILURES_PER_URL = 2 };

/* For an endpoint, or for the session that a tenant's endpoints share at the global URL. */
struct entry {
    struct lru_entry link;
    bool is_busy;
    int64_t used_at_ms;
    struct arena *arena;          /* Holds the next two. NULL while both are empty. */
    struct sql_catalog catalog;   /* Its time is 0 if there is none. */
    struct table_names refreshed; /* By the procedure, since the catalogue was read. */
    int64_t test_rows;            /* What the catalogue was read with. */
    int64_t wanted_test_rows;     /* By a caller who was told to come back. */

    /* These belong to the thread that made it busy. */
    struct mcp_session session;
    int failures; /* In a row, at the session's URL. */
    enum view_use view;
    int64_t view_until_ms; /* After that, the view is optional again. */
};

struct catalog_cache {
    pthread_mutex_t mutex;
    struct lru_entry *first;
};

/* One call of a public function. */
struct request {
    struct catalog_cache *cache;
    struct arena *arena;
    const struct sql_endpoint *endpoint;
    int64_t now_ms;
    struct entry *entry; /* NULL unless this thread has made the endpoint's entry busy. */
    int64_t test_rows;
    struct name_index with_columns;
};

struct catalog_cache *catalog_cache_new(void)
{
    struct catalog_cache *cache = must_calloc(sizeof *cache);
    pthread_mutex_init(&cache->mutex, NULL);
    return cache;
}

static void drop_catalog(struct entry *entry)
{
    arena_free(entry->arena);
    entry->arena = NULL;
    entry->catalog = (struct sql_catalog){0};
    entry->refreshed = (struct table_names){0};
}

static void evict(struct catalog_cache *cache, int64_t now_ms)
{
    size_t count = 0;
    for (struct lru_entry **link = &cache->first; *link;) {
        struct entry *entry = (struct entry *)*link;
        int64_t idle_ms = now_ms - entry->used_at_ms;
        bool is_evicted = !entry->is_busy && (++count > ENTRIES_MAX || idle_ms > ENTRY_LIFE_MS);
        if (is_evicted || idle_ms > CATALOG_LIFE_MS)
            drop_catalog(entry);
        if (is_evicted) {
            *link = entry->link.next;
            free(entry);
        } else {
            link = &entry->link.next;
        }
    }
}

void catalog_cache_free(struct catalog_cache *cache)
{
    if (!cache)
        return;
    evict(cache, TIME_NEVER);
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

/* Takes the mutex, and returns with it held. */
static struct entry *lock_entry(struct request *request, const char *name)
{
    const char *key =
        text_format(request->arena, "%s@%s", name, text_or(request->endpoint->tenant, ""));
    pthread_mutex_lock(&request->cache->mutex);
    request->now_ms = clock_now_ms(request->endpoint->fabric->clock);
    evict(request->cache, request->now_ms);
    return lru_use(&request->cache->first, key, sizeof(struct entry));
}

/* Frees a busy entry for other threads. Keeps a copy of `catalog` and of `refreshed`, if given. */
static void release(const struct request *request, struct entry *entry,
                    const struct sql_catalog *catalog, const struct table_name *refreshed)
{
    pthread_mutex_lock(&request->cache->mutex);
    entry->is_busy = false;
    entry->used_at_ms = clock_now_ms(request->endpoint->fabric->clock);
    if (catalog) {
        drop_catalog(entry);
        entry->arena = arena_new();
        entry->catalog = sql_catalog_copy(entry->arena, catalog);
        entry->test_rows = request->test_rows;
    }
    if (refreshed) {
        entry->arena = entry->arena ? entry->arena : arena_new();
        LIST_ADD(entry->arena, &entry->refreshed,
                 (struct table_name){text_copy(entry->arena, refreshed->schema),
                                     text_copy(entry->arena, refreshed->name)});
    }
    pthread_mutex_unlock(&request->cache->mutex);
}

static bool come_back_later(const struct request *request, struct error *err)
{
    error_format(err, ERROR_VERIFICATION_FAILED, "the SQL endpoint is busy with another query");
    err->fault = FAULT_PACED;
    err->retry_at_ms = request->now_ms + BUSY_WAIT_MS;
    return false;
}

/* The route knows a mirrored database by its own id, and any other item by its endpoint's. */
static struct mcp client_of(const struct sql_endpoint *endpoint, struct mcp_session *session)
{
    const struct endpoint_ref *ref = endpoint->ref;
    bool is_mirror = text_equal(ref->item_type, "MirroredDatabase");
    return (struct mcp){endpoint->fabric,  endpoint->entropy,
                        ref->workspace_id, is_mirror ? ref->item_id : ref->sql_endpoint_id,
                        session,           endpoint->deadline_at_ms};
}

/* Copies the tenant's session at the global URL. Only one thread opens it, or a burst of jobs would
 * spend the quota on handshakes. */
static bool copy_shared_session(struct request *request, struct error *err)
{
    struct entry *shared = lock_entry(request, "session");
    bool was_busy = shared->is_busy;
    shared->is_busy = true;
    pthread_mutex_unlock(&request->cache->mutex);
    if (was_busy)
        return come_back_later(request, err);
    struct mcp_session *own = &request->entry->session;
    if (own->id[0] && text_equal(own->id, shared->session.id))
        shared->session = (struct mcp_session){0}; /* We saw it expire. */
    struct mcp mcp = client_of(request->endpoint, &shared->session);
    bool is_open = mcp_open(&mcp, request->arena, err);
    *own = is_open ? shared->session : (struct mcp_session){0};
    release(request, shared, NULL, NULL);
    return is_open;
}

static bool open_at_url(struct request *request, const struct mcp *mcp, struct error *err)
{
    if (mcp->session->is_for_item || mcp->session->stage == MCP_READY)
        return mcp_open(mcp, request->arena, err);
    return copy_shared_session(request, err);
}

static void switch_url(struct entry *entry)
{
    entry->session = (struct mcp_session){.is_for_item = !entry->session.is_for_item};
    entry->failures = 0;
}

/* Of the route's two URLs, a tenant may have only one. */
static bool open_session(struct request *request, const struct mcp *mcp, struct error *err)
{
    for (int url = 0; url < 2; url++) {
        if (open_at_url(request, mcp, err))
            return true;
        if (fault_is_temporary(err) || err->code == ERROR_CREDENTIAL_REJECTED)
            return false;
        switch_url(request->entry);
    }
    return false;
}

/* One URL may fail to wake a workspace that the other does wake. */
static void count_failures(struct entry *entry, bool is_answered, const struct error *err)
{
    if (is_answered)
        entry->failures = 0;
    else if (err->fault == FAULT_PASSING && ++entry->failures >= FAILURES_PER_URL)
        switch_url(entry);
}

/* Remembers for a while that the view is absent, which saves a query, or that it gave versions,
 * after which a claim that it is absent is an error like any other. */
static bool read_tables(const struct request *request, const struct mcp *mcp,
                        struct sql_catalog *out, struct error *err)
{
    struct entry *entry = request->entry;
    enum view_use before = request->now_ms < entry->view_until_ms ? entry->view : VIEW_OPTIONAL;
    enum view_use view = before;
    if (!sql_read_catalog(mcp, request->arena, &view, out, err))
        return false;
    entry->view = view;
    if (before != VIEW_ABSENT)
        entry->view_until_ms =
            request->now_ms + (view == VIEW_ABSENT ? VIEW_ABSENT_MS : VIEW_REQUIRED_MS);
    return true;
}

static bool read_catalog(struct request *request, struct sql_catalog *out, struct error *err)
{
    struct mcp mcp = client_of(request->endpoint, &request->entry->session);
    const char *schema = text_or(request->endpoint->ref->default_schema, FALLBACK_SCHEMA);
    *out = (struct sql_catalog){.asked_at_ms = request->now_ms};
    return open_session(request, &mcp, err) && read_tables(request, &mcp, out, err) &&
           sql_read_columns(&mcp, request->arena, request->with_columns, out, err) &&
           (request->test_rows == 0 ||
            sql_read_test_tables(&mcp, request->arena, schema, request->test_rows, out, err));
}

/* Copies a catalogue that will do, or else makes the entry busy if the endpoint may be asked. */
static bool find_catalog(struct request *request, int64_t after_ms, int64_t test_rows,
                         struct sql_catalog *out)
{
    struct entry *entry = lock_entry(request, request->endpoint->ref->sql_endpoint_id);
    int64_t asked_at_ms = entry->catalog.asked_at_ms;
    bool is_found = asked_at_ms > max_i64(after_ms, 0) && asked_at_ms <= request->now_ms &&
                    (test_rows == 0 || test_rows == entry->test_rows) &&
                    sql_catalog_has_columns(&entry->catalog, request->with_columns);
    int64_t wanted_test_rows = test_rows > 0 ? test_rows : entry->wanted_test_rows;
    if (is_found) {
        *out = sql_catalog_copy(request->arena, &entry->catalog);
    } else if (entry->is_busy || imaxabs(request->now_ms - entry->used_at_ms) < QUERY_GAP_MS) {
        entry->wanted_test_rows = wanted_test_rows;
    } else {
        request->entry = entry;
        request->test_rows = wanted_test_rows;
        entry->is_busy = true;
        entry->wanted_test_rows = 0;
    }
    pthread_mutex_unlock(&request->cache->mutex);
    return is_found;
}

bool catalog_cache_get(struct catalog_cache *cache, struct arena *arena,
                       const struct sql_endpoint *endpoint, const struct catalog_query *query,
                       struct sql_catalog *out, struct error *err)
{
    struct request request = {cache, arena, endpoint, .with_columns = query->with_columns};
    if (find_catalog(&request, query->after_ms, query->test_rows, out))
        return true;
    if (!request.entry)
        return come_back_later(&request, err);
    bool is_answered = read_catalog(&request, out, err) ||
                       (err->fault == FAULT_LOST && read_catalog(&request, out, err));
    count_failures(request.entry, is_answered, err);
    release(&request, request.entry, is_answered ? out : NULL, NULL);
    return is_answered;
}

static bool refresh_table(struct request *request, struct table_name table, struct error *err)
{
    struct mcp mcp = client_of(request->endpoint, &request->entry->session);
    return open_session(request, &mcp, err) && sql_refresh_table(&mcp, request->arena, table, err);
}

/* Whether the table has been refreshed already. If not, makes the entry busy if it is free. */
static bool find_refreshed(struct request *request, struct table_name table)
{
    struct entry *entry = lock_entry(request, request->endpoint->ref->sql_endpoint_id);
    bool is_found = table_names_contain(&entry->refreshed, table);
    if (!is_found && !entry->is_busy) {
        request->entry = entry;
        entry->is_busy = true;
    }
    pthread_mutex_unlock(&request->cache->mutex);
    return is_found;
}

bool catalog_cache_refresh_table(struct catalog_cache *cache, struct arena *arena,
                                 const struct sql_endpoint *endpoint, struct table_name table,
                                 struct error *err)
{
    struct request request = {cache, arena, endpoint};
    table = table_name_qualify(table, endpoint->ref->default_schema);
    if (find_refreshed(&request, table))
        return true;
    if (!request.entry)
        return come_back_later(&request, err);
    bool is_answered = refresh_table(&request, table, err) ||
                       (err->fault == FAULT_LOST && refresh_table(&request, table, err));
    count_failures(request.entry, is_answered, err);
    release(&request, request.entry, NULL, is_answered ? &table : NULL);
    return is_answered;
}
