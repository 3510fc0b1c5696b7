/* PostgreSQL, for any number of equal replicas. Every write takes one lock for the length of its
 * transaction, so writes run one at a time, just as on SQLite. Nothing outlasts a transaction,
 * which suits PgBouncer. */
#include <inttypes.h>
#include <libpq-fe.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "lakesync/store/driver.h"

/* Longer than the server's own limits below, for a server that has gone silent. */
#define ANSWER_MAX_MS (12 * SECOND_MS)
enum { OID_INT8 = 20, OID_TEXT = 25, BEGIN_TRIES_MAX = 3 };

#define LIMITS \
    "SET LOCAL statement_timeout = '10s'; SET LOCAL idle_in_transaction_session_timeout = '60s';"
#define BEGIN_WRITE "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '5s';" LIMITS
#define LOCK_KEY "(1818323813, 1937337955)" /* "lake", "sync" in ASCII */
#define LOCK "SELECT pg_advisory_xact_lock" LOCK_KEY ";"
#define NOW "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint"
#define SHARED_STATE ", (" SCHEMA_VERSION_QUERY "), (" CLOCK_CORRECTION_QUERY ")"
/* A replica that freezes or is cut off while it holds the lock would stop all the others. */
#define EVICT_SILENT_HOLDER                                                                      \
    "ROLLBACK; SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)" \
    " WHERE locktype = 'advisory' AND granted AND (classid, objid) = " LOCK_KEY                  \
    " AND datname = current_database() AND wait_event_type = 'Client'"                           \
    " AND state_change < clock_timestamp() - interval '4s'"

#define STATE_LOCK_TIMEOUT "55P03"
#define STATE_READ_ONLY "25006"
#define READ_ONLY "it is read-only, as a standby or a server with a full disk is"

struct postgres_connection {
    struct connection base;
    const struct store_settings *settings;
    PGconn *server; /* NULL while it is not connected. */
    char state[8];  /* The SQLSTATE of the last statement, if that failed. */
};

static bool fail(const char *message, struct error *err)
{
    return FAIL(err, ERROR_STORE_UNAVAILABLE, "the database failed: %.*s",
                (int)strcspn(message, "\n"), message);
}

static bool hang_up(struct postgres_connection *self, const char *why, struct error *err)
{
    fail(text_or(why, self->server ? PQerrorMessage(self->server) : "it is not connected"), err);
    PQfinish(self->server);
    self->server = NULL;
    return false;
}

static bool await_result(struct postgres_connection *self, int64_t until_ms, struct error *err)
{
    for (int unsent = PQflush(self->server); unsent != 0 || PQisBusy(self->server);
         unsent = PQflush(self->server)) {
        struct pollfd socket = {PQsocket(self->server), unsent > 0 ? POLLIN | POLLOUT : POLLIN};
        if (unsent >= 0 && poll(&socket, 1, (int)max_i64(0, until_ms - monotonic_ms())) == 0)
            return hang_up(self, "it did not answer in time", err);
        if (unsent < 0 || !PQconsumeInput(self->server))
            return hang_up(self, NULL, err);
    }
    return true;
}

/* The last result of what was sent, or NULL if any of it failed. */
static PGresult *finish(struct postgres_connection *self, bool was_sent, struct error *err)
{
    int64_t until_ms = monotonic_ms() + ANSWER_MAX_MS;
    bool ok = was_sent || hang_up(self, NULL, err);
    PGresult *last = NULL;
    self->state[0] = '\0';
    while (self->server && await_result(self, until_ms, err)) {
        PGresult *result = PQgetResult(self->server);
        if (!result && ok)
            return last;
        if (!result)
            break;
        if (ok && PQresultStatus(result) != PGRES_COMMAND_OK &&
            PQresultStatus(result) != PGRES_TUPLES_OK) {
            text_store(self->state, sizeof self->state,
                       text_or(PQresultErrorField(result, PG_DIAG_SQLSTATE), ""));
            ok = fail(PQresultErrorMessage(result), err);
        }
        PQclear(last);
        last = result;
    }
    PQclear(last);
    /* After a fail-over, a new connection finds the server that takes writes. */
    if (text_equal(self->state, STATE_READ_ONLY))
        hang_up(self, READ_ONLY, err);
    return NULL;
}

static PGresult *command(struct postgres_connection *self, const char *sql, struct error *err)
{
    return finish(self, self->server && PQsendQuery(self->server, sql), err);
}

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
    self->server = PQconnectdbParams(names, values, true);
    arena_free(arena);
    if (PQstatus(self->server) != CONNECTION_OK || PQsetnonblocking(self->server, true) != 0)
        return hang_up(self, NULL, err);
    if (!text_equal(PQparameterStatus(self->server, "server_encoding"), "UTF8"))
        return hang_up(self, "its encoding is not UTF8, so it cannot hold every table's name", err);
    PQsetNoticeProcessor(self->server, ignore_notice, NULL);
    return true;
}

/* Of the first row. 0 for NULL. */
static int64_t integer_at(const PGresult *result, int column)
{
    return strtoll(PQgetvalue(result, 0, column), NULL, 10);
}

static bool begin(struct connection *connection, enum tx_mode mode, struct error *err)
{
    static const char *const scripts[] = {
        [TX_READ] = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;" LIMITS,
        [TX_LAZY_WRITE] = BEGIN_WRITE "SET LOCAL synchronous_commit = off;" LOCK NOW SHARED_STATE,
        [TX_DURABLE_WRITE] = BEGIN_WRITE LOCK NOW SHARED_STATE,
    };
    const char *script =
        mode == TX_READ || connection->is_migrated ? scripts[mode] : BEGIN_WRITE LOCK NOW ", 0, 0";
    struct postgres_connection *self = (struct postgres_connection *)connection;
    PGresult *result = NULL;
    for (int tries = 0; !result && tries < BEGIN_TRIES_MAX; tries++) {
        bool is_new = !self->server;
        if (is_new && !dial(self, err))
            break;
        result = command(self, script, err);
        if (text_equal(self->state, STATE_LOCK_TIMEOUT))
            PQclear(command(self, EVICT_SILENT_HOLDER, err));
        else if (is_new || self->server) /* Else it was dropped while it lay idle. */
            break;
    }
    if (result && mode != TX_READ)
        connection->server_state = (struct server_state){
            integer_at(result, 0), integer_at(result, 1), integer_at(result, 2)};
    bool began = result != NULL;
    PQclear(result);
    return began;
}

static bool commit(struct connection *connection, struct error *err)
{
    PGresult *result = command((struct postgres_connection *)connection, "COMMIT", err);
    bool committed = result && (text_equal(PQcmdStatus(result), "COMMIT") ||
                                fail("it rolled the transaction back", err));
    PQclear(result);
    return committed;
}

static void roll_back(struct connection *connection)
{
    struct error ignored;
    PQclear(command((struct postgres_connection *)connection, "ROLLBACK", &ignored));
}

static bool send_statement(PGconn *server, const struct statement *statement, struct arena *arena)
{
    Oid *types = arena_alloc(arena, statement->count * sizeof *types);
    const char **texts = arena_alloc(arena, statement->count * sizeof *texts);
    for (size_t i = 0; i < statement->count; i++) {
        const struct value *value = &statement->values[i];
        types[i] = value->is_integer ? OID_INT8 : OID_TEXT;
        texts[i] = value->is_integer ? text_format(arena, "%" PRId64, value->integer) : value->text;
    }
    return PQsendQueryParams(server, statement->sql, (int)statement->count, types, texts, NULL,
                             NULL, 0);
}

static bool execute(struct connection *connection, const struct statement *statement,
                    struct arena *arena, struct rows *out, struct error *err)
{
    struct postgres_connection *self = (struct postgres_connection *)connection;
    PGresult *result =
        finish(self, self->server && send_statement(self->server, statement, arena), err);
    if (!result)
        return false;
    for (int row = 0; out && row < PQntuples(result); row++) {
        const char **cells = arena_alloc(arena, (size_t)PQnfields(result) * sizeof *cells);
        for (int i = 0; i < PQnfields(result); i++)
            cells[i] =
                PQgetisnull(result, row, i) ? NULL : text_copy(arena, PQgetvalue(result, row, i));
        LIST_ADD(arena, out, cells);
    }
    PQclear(result);
    return true;
}

static void disconnect(struct connection *connection)
{
    struct postgres_connection *self = (struct postgres_connection *)connection;
    if (self)
        PQfinish(self->server);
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
    PGresult *result = command(
        (struct postgres_connection *)connection,
        "SELECT pg_is_in_recovery() OR current_setting('default_transaction_read_only')::bool,"
        " has_schema_privilege(current_schema(), 'CREATE')",
        err);
    bool is_writable = result &&
                       (text_equal(PQgetvalue(result, 0, 0), "f") || fail(READ_ONLY, err)) &&
                       (text_equal(PQgetvalue(result, 0, 1), "t") ||
                        fail("this user may not create tables; make it the database's owner", err));
    PQclear(result);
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
    .execute = execute,
};
