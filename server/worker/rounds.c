#include "lakesync/worker/rounds.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lakesync/fabric/probe.h"
#include "lakesync/store/endpoints.h"
#include "lakesync/worker/recent.h"

#define ROUND_GAP_MS (SECOND_MS / 2)
#define BUSY_WAIT_MS (SECOND_MS / 4)
#define SURVEY_LIFE_MS (20 * SECOND_MS)
#define ENTRY_LIFE_MS (15 * MINUTE_MS)
#define VERSIONS_RETRY_MS (5 * MINUTE_MS)

enum { ENTRIES_MAX = 2048, VERSION_FAILURES_MAX = 3 };

/* For an endpoint, or for the session that a tenant's endpoints share. */
struct turn {
    struct recent place;
    bool is_busy;
    int64_t ended_at_ms;
    struct arena *arena; /* Holds the survey. NULL without one. */
    struct survey survey;
    bool has_test_rows;
    bool owes_test_rows;

    /* These belong to the thread that made it busy. */
    struct mcp_session session;
    int version_failures;
    int64_t lacks_versions_until_ms;
};

struct rounds {
    pthread_mutex_t mutex;
    struct recent *first;
};

struct round {
    struct rounds *rounds;
    struct arena *arena;
    const struct target *target;
    struct mcp mcp;
    int64_t now_ms;
    struct turn *entry;
    bool with_test_rows;
};

struct rounds *rounds_new(void)
{
    struct rounds *rounds = must_calloc(sizeof *rounds);
    pthread_mutex_init(&rounds->mutex, NULL);
    return rounds;
}

static void drop_survey(struct turn *entry)
{
    arena_free(entry->arena);
    entry->arena = NULL;
}

static void evict(struct rounds *rounds, int64_t now_ms)
{
    size_t count = 0;
    for (struct recent **link = &rounds->first; *link;) {
        struct turn *entry = (struct turn *)*link;
        int64_t idle_ms = now_ms - entry->ended_at_ms;
        bool is_spent = !entry->is_busy && (++count > ENTRIES_MAX || idle_ms > ENTRY_LIFE_MS);
        if (is_spent || idle_ms > SURVEY_LIFE_MS)
            drop_survey(entry);
        if (is_spent) {
            *link = entry->place.next;
            free(entry);
        } else {
            link = &entry->place.next;
        }
    }
}

void rounds_free(struct rounds *rounds)
{
    if (!rounds)
        return;
    evict(rounds, TIME_NEVER);
    pthread_mutex_destroy(&rounds->mutex);
    free(rounds);
}

/* Called with the mutex held. */
static struct turn *find_entry(const struct round *round, const char *name)
{
    const char *key = tenant_key(round->arena, round->target->tenant, name);
    evict(round->rounds, round->now_ms);
    return recent_use(&round->rounds->first, key, sizeof(struct turn));
}

static bool come_back(const struct round *round, struct error *err)
{
    error_format(err, ERROR_VERIFICATION_FAILED, "the SQL endpoint's next round has not begun");
    err->fault = FAULT_PACED;
    err->retry_at_ms = round->now_ms + BUSY_WAIT_MS;
    return false;
}

/* Keeps a copy of the survey, if there is one. */
static void release(const struct round *round, struct turn *entry, const struct survey *survey)
{
    int64_t now_ms = clock_now_ms(round->mcp.fabric->clock);
    pthread_mutex_lock(&round->rounds->mutex);
    entry->is_busy = false;
    entry->ended_at_ms = now_ms;
    if (survey) {
        drop_survey(entry);
        entry->arena = arena_new();
        entry->survey = survey_copy(entry->arena, survey);
        entry->has_test_rows = round->with_test_rows;
    }
    pthread_mutex_unlock(&round->rounds->mutex);
}

/* One thread shakes hands for a tenant, or a burst would spend the quota on handshakes. */
static bool borrow_session(const struct round *round, struct error *err)
{
    pthread_mutex_lock(&round->rounds->mutex);
    struct turn *shared = find_entry(round, "session");
    bool was_busy = shared->is_busy;
    shared->is_busy = true;
    pthread_mutex_unlock(&round->rounds->mutex);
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
static bool read_catalogue(const struct round *round, struct survey *out, struct error *err)
{
    struct turn *entry = round->entry;
    if (round->now_ms >= entry->lacks_versions_until_ms) {
        if (probe_catalogue(&round->mcp, round->arena, true, out, err)) {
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
    if (probe_catalogue(&round->mcp, round->arena, false, out, err))
        return true;
    if (mcp_is_query_error(err))
        entry->lacks_versions_until_ms = 0; /* It was not the view, then. */
    return false;
}

static bool ask(const struct round *round, struct survey *out, struct error *err)
{
    const char *schema = text_or(round->target->place.default_schema, FALLBACK_SCHEMA);
    *out = (struct survey){.asked_at_ms = round->now_ms};
    return open_session(round, err) && read_catalogue(round, out, err) &&
           (!round->with_test_rows ||
            probe_test_tables(&round->mcp, round->arena, schema, TEST_TABLE_ROWS, out, err));
}

/* Copies a survey that will do, or else takes the endpoint's turn if that is free. */
static bool find_survey(struct round *round, int64_t after_ms, struct survey *out)
{
    pthread_mutex_lock(&round->rounds->mutex);
    struct turn *entry = find_entry(round, round->target->place.sql_endpoint_id);
    bool needs_rows = round->target->wishes.create_test_tables;
    bool is_found = entry->arena && entry->survey.asked_at_ms > after_ms &&
                    (entry->has_test_rows || !needs_rows);
    if (is_found) {
        *out = survey_copy(round->arena, &entry->survey);
    } else if (entry->is_busy || imaxabs(round->now_ms - entry->ended_at_ms) < ROUND_GAP_MS) {
        entry->owes_test_rows = entry->owes_test_rows || needs_rows;
    } else {
        round->entry = entry;
        round->with_test_rows = needs_rows || entry->owes_test_rows;
        entry->is_busy = true;
        entry->owes_test_rows = false;
    }
    pthread_mutex_unlock(&round->rounds->mutex);
    return is_found;
}

bool rounds_get(struct session *session, struct arena *arena, const struct target *target,
                int64_t after_ms, struct survey *out, struct error *err)
{
    const struct engine *engine = session->engine;
    struct fabric fabric = session_fabric(session);
    struct mcp mcp = {&fabric, engine->entropy, target->place.workspace_id,
                      target->place.sql_endpoint_id};
    struct round round = {engine->rounds, arena, target, mcp, clock_now_ms(fabric.clock)};
    if (find_survey(&round, after_ms, out))
        return true;
    if (!round.entry)
        return come_back(&round, err);
    round.mcp.session = &round.entry->session;
    bool is_answered = ask(&round, out, err) || (err->fault == FAULT_LOST && ask(&round, out, err));
    release(&round, round.entry, is_answered ? out : NULL);
    return is_answered;
}
