#include "lakesync/worker/catalog_cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lakesync/base/lru.h"
#include "lakesync/sql/queries.h"
#include "lakesync/store/endpoints.h"

#define ROUND_GAP_MS (SECOND_MS / 2)
#define BUSY_WAIT_MS (SECOND_MS / 4)
#define SURVEY_LIFE_MS (20 * SECOND_MS)
#define ENTRY_LIFE_MS (15 * MINUTE_MS)
#define VERSIONS_RETRY_MS (5 * MINUTE_MS)

enum { ENTRIES_MAX = 2048, VERSION_FAILURES_MAX = 3 };

/* For an endpoint, or for the session that a tenant's endpoints share. */
struct turn {
    struct lru_entry link;
    bool is_busy;
    int64_t ended_at_ms;
    struct arena *arena; /* Holds the survey. NULL without one. */
    struct sql_catalog survey;
    bool has_test_rows;
    bool owes_test_rows;

    /* These belong to the thread that made it busy. */
    struct mcp_session session;
    int version_failures;
    int64_t lacks_versions_until_ms;
};

struct catalog_cache {
    pthread_mutex_t mutex;
    struct lru_entry *first;
};

struct round {
    struct catalog_cache *catalog_cache;
    struct arena *arena;
    const struct target *target;
    struct mcp mcp;
    int64_t now_ms;
    struct turn *entry;
    bool with_test_rows;
};

struct catalog_cache *catalog_cache_new(void)
{
    struct catalog_cache *catalog_cache = must_calloc(sizeof *catalog_cache);
    pthread_mutex_init(&catalog_cache->mutex, NULL);
    return catalog_cache;
}

static void drop_survey(struct turn *entry)
{
    arena_free(entry->arena);
    entry->arena = NULL;
}

static void evict(struct catalog_cache *catalog_cache, int64_t now_ms)
{
    size_t count = 0;
    for (struct lru_entry **link = &catalog_cache->first; *link;) {
        struct turn *entry = (struct turn *)*link;
        int64_t idle_ms = now_ms - entry->ended_at_ms;
        bool is_spent = !entry->is_busy && (++count > ENTRIES_MAX || idle_ms > ENTRY_LIFE_MS);
        if (is_spent || idle_ms > SURVEY_LIFE_MS)
            drop_survey(entry);
        if (is_spent) {
            *link = entry->link.next;
            free(entry);
        } else {
            link = &entry->link.next;
        }
    }
}

void catalog_cache_free(struct catalog_cache *catalog_cache)
{
    if (!catalog_cache)
        return;
    evict(catalog_cache, TIME_NEVER);
    pthread_mutex_destroy(&catalog_cache->mutex);
    free(catalog_cache);
}

/* Called with the mutex held. */
static struct turn *find_entry(const struct round *round, const char *name)
{
    const char *key = tenant_key(round->arena, round->target->tenant, name);
    evict(round->catalog_cache, round->now_ms);
    return lru_use(&round->catalog_cache->first, key, sizeof(struct turn));
}

static bool come_back(const struct round *round, struct error *err)
{
    error_format(err, ERROR_VERIFICATION_FAILED, "the SQL endpoint's next round has not begun");
    err->fault = FAULT_PACED;
    err->retry_at_ms = round->now_ms + BUSY_WAIT_MS;
    return false;
}

/* Keeps a copy of the survey, if there is one. */
static void release(const struct round *round, struct turn *entry, const struct sql_catalog *survey)
{
    int64_t now_ms = clock_now_ms(round->mcp.fabric->clock);
    pthread_mutex_lock(&round->catalog_cache->mutex);
    entry->is_busy = false;
    entry->ended_at_ms = now_ms;
    if (survey) {
        drop_survey(entry);
        entry->arena = arena_new();
        entry->survey = sql_catalog_copy(entry->arena, survey);
        entry->has_test_rows = round->with_test_rows;
    }
    pthread_mutex_unlock(&round->catalog_cache->mutex);
}

/* One thread shakes hands for a tenant, or a burst would spend the quota on handshakes. */
static bool borrow_session(const struct round *round, struct error *err)
{
    pthread_mutex_lock(&round->catalog_cache->mutex);
    struct turn *shared = find_entry(round, "session");
    bool was_busy = shared->is_busy;
    shared->is_busy = true;
    pthread_mutex_unlock(&round->catalog_cache->mutex);
    if (was_busy)
        return come_back(round, err);
    struct mcp_session *own = round->mcp.session;
    if (own->id[0] && text_equal(own->id, shared->session.id))
        shared->session = (struct mcp_session){0}; /* We saw it expire. */
    struct mcp mcp = round->mcp;
    mcp.session = &shared->session;
    bool is_open = mcp_open(&mcp, round->arena, err);
    *own = is_open ? shared->session : (struct mcp_session){0};
    release(round, shared, NULL);
    return is_open;
}

/* Of the route's two URLs, a tenant may have only one. */
static bool open_session(const struct round *round, struct error *err)
{
    struct mcp_session *session = round->mcp.session;
    if (session->stage != MCP_READY && !session->is_for_item && !borrow_session(round, err)) {
        if (fault_is_temporary(err) || err->code == ERROR_CREDENTIAL_REJECTED)
            return false;
        session->is_for_item = true;
    }
    if (mcp_open(&round->mcp, round->arena, err))
        return true;
    if (!fault_is_temporary(err))
        *session = (struct mcp_session){0};
    return false;
}

/* A passing error must not lower the level of the check. So an error that does not name the view
 * counts only once it has repeated itself. */
static bool read_catalogue(const struct round *round, struct sql_catalog *out, struct error *err)
{
    struct turn *entry = round->entry;
    if (round->now_ms >= entry->lacks_versions_until_ms) {
        if (sql_read_catalog(&round->mcp, round->arena, true, out, err)) {
            entry->version_failures = 0;
            return true;
        }
        if (!mcp_is_query_error(err) || (!strstr(err->message, LOG_STATUS_VIEW) &&
                                         ++entry->version_failures < VERSION_FAILURES_MAX))
            return false;
        entry->lacks_versions_until_ms = round->now_ms + VERSIONS_RETRY_MS;
        entry->version_failures = 0;
        out->count = 0;
    }
    if (sql_read_catalog(&round->mcp, round->arena, false, out, err))
        return true;
    if (mcp_is_query_error(err))
        entry->lacks_versions_until_ms = 0; /* It was not the view, then. */
    return false;
}

static bool ask(const struct round *round, struct sql_catalog *out, struct error *err)
{
    const char *schema = text_or(round->target->ref.default_schema, FALLBACK_SCHEMA);
    *out = (struct sql_catalog){.asked_at_ms = round->now_ms};
    return open_session(round, err) && read_catalogue(round, out, err) &&
           (!round->with_test_rows ||
            sql_read_test_tables(&round->mcp, round->arena, schema, TEST_TABLE_ROWS, out, err));
}

/* Copies a survey that will do, or else takes the endpoint's turn if that is free. */
static bool find_survey(struct round *round, int64_t after_ms, struct sql_catalog *out)
{
    pthread_mutex_lock(&round->catalog_cache->mutex);
    struct turn *entry = find_entry(round, round->target->ref.sql_endpoint_id);
    bool needs_rows = round->target->spec.create_test_tables;
    bool is_found = entry->arena && entry->survey.asked_at_ms > after_ms &&
                    (entry->has_test_rows || !needs_rows);
    if (is_found) {
        *out = sql_catalog_copy(round->arena, &entry->survey);
    } else if (entry->is_busy || imaxabs(round->now_ms - entry->ended_at_ms) < ROUND_GAP_MS) {
        entry->owes_test_rows = entry->owes_test_rows || needs_rows;
    } else {
        round->entry = entry;
        round->with_test_rows = needs_rows || entry->owes_test_rows;
        entry->is_busy = true;
        entry->owes_test_rows = false;
    }
    pthread_mutex_unlock(&round->catalog_cache->mutex);
    return is_found;
}

bool catalog_cache_get(struct session *session, struct arena *arena, const struct target *target,
                       int64_t after_ms, struct sql_catalog *out, struct error *err)
{
    const struct engine *engine = session->engine;
    struct fabric fabric = session_fabric(session);
    struct mcp mcp = {&fabric, engine->entropy, target->ref.workspace_id,
                      target->ref.sql_endpoint_id};
    struct round round = {engine->catalog_cache, arena, target, mcp, clock_now_ms(fabric.clock)};
    if (find_survey(&round, after_ms, out))
        return true;
    if (!round.entry)
        return come_back(&round, err);
    round.mcp.session = &round.entry->session;
    bool is_answered = ask(&round, out, err) || (err->fault == FAULT_LOST && ask(&round, out, err));
    release(&round, round.entry, is_answered ? out : NULL);
    return is_answered;
}
