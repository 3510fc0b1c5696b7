/* PostgreSQL, for any number of equal replicas. Every write takes one lock for the length of its
 * transaction, so writes run one at a time, just as on SQLite. Nothing outlasts a transaction,
 * which suits PgBouncer. */
#include <libpq-fe.h>
#include <stdlib.h>
#include <string.h>

#include "lakesync/store/pipeline.h"
#include "lakesync/store/query.h"

enum { BEGIN_TRIES_MAX = 3 };

#define LIMITS                                                                                     \
    "SELECT set_config('statement_timeout', '10s', true), set_config('lock_timeout', '5s', true)," \
    " set_config('idle_in_transaction_session_timeout', '60s', true)"
#define BEGIN_WRITE "BEGIN ISOLATION LEVEL READ COMMITTED"
#define LOCK_KEY "(1818323813, 1937337955)" /* "lake", "sync" in ASCII */
#define LOCK "SELECT pg_advisory_xact_lock" LOCK_KEY
#define NOW "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint"
#define SHARED_STATE ", (" SCHEMA_VERSION_QUERY "), (" CLOCK_CORRECTION_QUERY ")"
/* A replica that freezes or is cut off while it holds the lock would stop all the others. */
#define EVICT_SILENT_HOLDER                                                            \
    "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)" \
    " WHERE locktype = 'advisory' AND granted AND (classid, objid) = " LOCK_KEY        \
    " AND datname = current_database() AND wait_event_type = 'Client'"                 \
    " AND state_change < clock_timestamp() - interval '4s'"

#define STATE_LOCK_TIMEOUT "55P03"
#define STATE_READ_ONLY "25006"
#define READ_ONLY "it is read-only, as a standby or a server with a full disk is"

struct postgres_connection {
    struct connection base;
    const struct store_settings *settings;
    struct pipeline pipeline;
    enum tx_mode mode;
    bool is_begun; /* The server has been sent this transaction's BEGIN. */
    bool has_failed;
};

static void ignore_notice(void *context, const char *notice)
{
    (void)context, (void)notice;
}

static bool dial(struct postgres_connection *self, struct error *err)
{
    const struct store_settings *settings = self->settings;
    struct arena *arena = arena_new();
    const char *token =
        settings->get_token ? settings->get_token(settings->token_source, arena, err) : NULL;
    if (settings->get_token && !token) {
        arena_free(arena);
        return FAIL(err, ERROR_STORE_UNAVAILABLE, "no Entra token for the database: %s",
                    err->message);
    }
    /* The URL, as dbname, overrides what comes before it. */
    const char *const names[] = {"application_name", "connect_timeout", "sslmode",  "sslrootcert",
                                 "dbname",           "client_encoding", "password", NULL};
    const char *const values[] = {"lakesync",
                                  "5",
                                  token ? "verify-full" : NULL,
                                  token ? settings->ca_file : NULL,
                                  settings->location,
                                  "UTF8",
                                  token,
                                  NULL};
    PGconn *server = PQconnectdbParams(names, values, true);
    arena_free(arena);
    if (!pipeline_open(&self->pipeline, server, err))
        return false;
    if (!text_equal(PQparameterStatus(server, "server_encoding"), "UTF8"))
        return pipeline_close(
            &self->pipeline, "its encoding is not UTF8, so it cannot hold every table's name", err);
    PQsetNoticeProcessor(server, ignore_notice, NULL);
    return true;
}

static bool command(struct postgres_connection *self, const char *sql, struct error *err)
{
    return pipeline_send(&self->pipeline, &(struct statement){.sql = sql}, err);
}

/* Gives `ok`. After a fail-over, a new connection finds the server that takes writes. */
static bool note_outcome(struct postgres_connection *self, bool ok, struct error *err)
{
    if (!ok && text_equal(self->pipeline.state, STATE_READ_ONLY))
        pipeline_close(&self->pipeline, READ_ONLY, err);
    self->has_failed |= !ok;
    return ok;
}

static bool begin(struct connection *connection, enum tx_mode mode, struct error *err)
{
    (void)err;
    struct postgres_connection *self = (struct postgres_connection *)connection;
    self->mode = mode;
    self->is_begun = self->has_failed = false;
    return true;
}

/* Its answer is read before the connection is used again. */
static void roll_back(struct connection *connection)
{
    struct postgres_connection *self = (struct postgres_connection *)connection;
    struct error ignored;
    if (!self->is_begun)
        return;
    self->is_begun = false;
    pipeline_wait(&self->pipeline, &ignored);
    (void)(command(self, "ROLLBACK", &ignored) && pipeline_flush(&self->pipeline, &ignored));
}

static bool begin_and_ask(struct postgres_connection *self, const struct queries *queries,
                          struct error *err)
{
    static const char *const scripts[][4] = {
        [TX_READ] = {"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", LIMITS},
        [TX_LAZY_WRITE] = {BEGIN_WRITE, LIMITS ", set_config('synchronous_commit', 'off', true)",
                           LOCK},
        [TX_DURABLE_WRITE] = {BEGIN_WRITE, LIMITS, LOCK},
    };
    self->is_begun = true;
    for (const char *const *sql = scripts[self->mode]; *sql; sql++)
        if (!command(self, *sql, err))
            return false;
    struct query state = {{self->base.is_migrated ? NOW SHARED_STATE : NOW ", 0, 0"}, arena_new()};
    bool ok = pipeline_ask(&self->pipeline, self->mode == TX_READ ? NULL : &state, queries, err);
    EACH(row, &state.rows)
        self->base.server_state = (struct server_state){
            cell_integer((*row)[0]), cell_integer((*row)[1]), cell_integer((*row)[2])};
    arena_free(state.arena);
    return ok;
}

static void evict_silent_holder(struct postgres_connection *self)
{
    struct error ignored;
    roll_back(&self->base);
    if (pipeline_wait(&self->pipeline, &ignored) && command(self, EVICT_SILENT_HOLDER, &ignored))
        pipeline_wait(&self->pipeline, &ignored);
}

/* Nothing is committed yet, so the first round trip can be made again. */
static bool ask_first(struct postgres_connection *self, const struct queries *queries,
                      struct error *err)
{
    struct pipeline *pipeline = &self->pipeline;
    /* PgBouncer may give the server away when the last ROLLBACK is answered. */
    if (!pipeline_wait(pipeline, err))
        pipeline_close(pipeline, NULL, err);
    for (int tries = 0; tries < BEGIN_TRIES_MAX; tries++) {
        bool is_new = !pipeline->server;
        if (is_new && !dial(self, err))
            break;
        if (begin_and_ask(self, queries, err))
            return true;
        if (self->mode != TX_READ && text_equal(pipeline->state, STATE_LOCK_TIMEOUT))
            evict_silent_holder(self);
        else if (is_new || pipeline->server) /* Else it was dropped while it lay idle. */
            break;
    }
    return false;
}

static bool ask(struct connection *connection, const struct queries *queries, struct error *err)
{
    struct postgres_connection *self = (struct postgres_connection *)connection;
    return note_outcome(self,
                        self->is_begun ? pipeline_ask(&self->pipeline, NULL, queries, err)
                                       : ask_first(self, queries, err),
                        err);
}

static bool send_one(struct connection *connection, const struct statement *statement,
                     struct error *err)
{
    struct postgres_connection *self = (struct postgres_connection *)connection;
    return (self->is_begun || ask(connection, &(struct queries){0}, err)) &&
           note_outcome(self, pipeline_send(&self->pipeline, statement, err), err);
}

/* After a failure, the server would take COMMIT for ROLLBACK and report no error. */
static bool commit(struct connection *connection, struct error *err)
{
    struct postgres_connection *self = (struct postgres_connection *)connection;
    if (self->has_failed)
        return pipeline_fail("it rolled the transaction back", err);
    return note_outcome(self, command(self, "COMMIT", err) && pipeline_wait(&self->pipeline, err),
                        err);
}

static void disconnect(struct connection *connection)
{
    struct postgres_connection *self = (struct postgres_connection *)connection;
    if (self)
        PQfinish(self->pipeline.server);
    free(self);
}

/* libpq's own complaint would quote the URL, or take a piece of the password for the host. */
static bool is_well_formed(const char *url)
{
    const char *authority = strstr(url, "://") + strlen("://");
    const char *last_at_sign = strrchr(authority, '@');
    const char *query = strchrnul(authority, '?');
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool parses = options != NULL;
    PQconninfoFree(options);
    return parses && (!last_at_sign || last_at_sign > strchrnul(query, '=') ||
                      last_at_sign == authority + strcspn(authority, "@/?"));
}

static struct connection *connect_to(const struct store_settings *settings, bool is_writer,
                                     struct error *err)
{
    (void)is_writer;
    if (!is_well_formed(settings->location)) {
        error_format(err, ERROR_STORE_UNAVAILABLE, "the URL is not valid");
        err->hint = "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any @, /, ? or % in "
                    "the user or password percent-encoded.";
        return NULL;
    }
    struct postgres_connection *self = must_calloc(sizeof *self);
    *self = (struct postgres_connection){{&postgres_driver}, settings};
    return &self->base;
}

static bool check_writable(struct connection *connection, struct error *err)
{
    struct tx tx = {.arena = arena_new(), .connection = connection, .err = err};
    struct rows rows = tx_ask(
        &tx, "SELECT pg_is_in_recovery() OR current_setting('default_transaction_read_only')::bool,"
             " has_schema_privilege(current_schema(), 'CREATE')");
    bool is_writable =
        rows.count > 0 && (text_equal(rows.items[0][0], "f") || pipeline_fail(READ_ONLY, err)) &&
        (text_equal(rows.items[0][1], "t") ||
         pipeline_fail("this user may not create tables; make it the database's owner", err));
    arena_free(tx.arena);
    return is_writable;
}

static bool look(const struct store_settings *settings, struct connection **out_reader,
                 struct error *err)
{
    struct connection *reader = connect_to(settings, false, err);
    if (reader && begin(reader, TX_READ, err) && check_writable(reader, err))
        *out_reader = reader;
    else
        disconnect(reader);
    return *out_reader != NULL;
}

const struct driver postgres_driver = {
    .name = "PostgreSQL",
    .key_type = "TEXT COLLATE \"C\"",
    .clustered = "",
    .is_shared = true,
    .look = look,
    .schema_query = "SELECT 1 WHERE to_regclass('schema_migrations') IS NOT NULL",
    .connect = connect_to,
    .disconnect = disconnect,
    .begin = begin,
    .commit = commit,
    .roll_back = roll_back,
    .send = send_one,
    .ask = ask,
};
