#include "lakesync/store/pipeline.h"

#include <inttypes.h>
#include <libpq-fe.h>
#include <poll.h>
#include <string.h>

/* Longer than the limits that the server is given, for a server that has gone silent. */
#define ANSWER_MAX_MS (12 * SECOND_MS)
#define QUEUED_BYTES_MAX MIB
enum { QUEUED_MAX = 256, OID_INT8 = 20, OID_TEXT = 25 };

bool pipeline_fail(const char *why, struct error *err)
{
    return FAIL(err, ERROR_STORE_UNAVAILABLE, "the database failed: %.*s", (int)strcspn(why, "\n"),
                why);
}

bool pipeline_close(struct pipeline *self, const char *why, struct error *err)
{
    pipeline_fail(text_or(why, self->server ? PQerrorMessage(self->server) : "it is not connected"),
                  err);
    PQfinish(self->server);
    *self = (struct pipeline){0};
    return false;
}

bool pipeline_open(struct pipeline *self, PGconn *server, struct error *err)
{
    *self = (struct pipeline){server};
    return (PQstatus(server) == CONNECTION_OK && PQsetnonblocking(server, true) == 0 &&
            PQenterPipelineMode(server)) ||
           pipeline_close(self, NULL, err);
}

static bool enqueue(struct pipeline *self, const struct statement *statement, struct error *err)
{
    struct arena *arena = arena_new();
    Oid *types = arena_alloc(arena, statement->count * sizeof *types);
    const char **texts = arena_alloc(arena, statement->count * sizeof *texts);
    for (size_t i = 0; i < statement->count; i++) {
        const struct value *value = &statement->values[i];
        types[i] = value->is_integer ? OID_INT8 : OID_TEXT;
        texts[i] = value->is_integer ? text_format(arena, "%" PRId64, value->integer) : value->text;
        self->queued_bytes += strlen(text_or(texts[i], ""));
    }
    bool is_queued =
        self->server && PQsendQueryParams(self->server, statement->sql, (int)statement->count,
                                          types, texts, NULL, NULL, 0);
    arena_free(arena);
    self->queued++;
    return is_queued || pipeline_close(self, NULL, err);
}

bool pipeline_flush(struct pipeline *self, struct error *err)
{
    self->is_flushed = self->is_flushed || (self->server && PQpipelineSync(self->server));
    return self->is_flushed || pipeline_close(self, NULL, err);
}

static bool await_result(struct pipeline *self, struct error *err)
{
    int64_t until_ms = monotonic_ms() + ANSWER_MAX_MS;
    for (int unsent = PQflush(self->server); unsent != 0 || PQisBusy(self->server);
         unsent = PQflush(self->server)) {
        struct pollfd socket = {PQsocket(self->server), unsent > 0 ? POLLIN | POLLOUT : POLLIN};
        if (unsent >= 0 && poll(&socket, 1, (int)max_i64(0, until_ms - monotonic_ms())) == 0)
            return pipeline_close(self, "it did not answer in time", err);
        if (unsent < 0 || !PQconsumeInput(self->server))
            return pipeline_close(self, NULL, err);
    }
    return true;
}

static void keep_rows(const PGresult *result, struct query *query)
{
    query->rows = (struct rows){0};
    for (int row = 0; row < PQntuples(result); row++) {
        const char **cells = arena_alloc(query->arena, (size_t)PQnfields(result) * sizeof *cells);
        for (int i = 0; i < PQnfields(result); i++)
            cells[i] = PQgetisnull(result, row, i)
                           ? NULL
                           : text_copy(query->arena, PQgetvalue(result, row, i));
        LIST_ADD(query->arena, &query->rows, cells);
    }
}

/* Reads the results of one statement. `query` may be NULL. Only the first failure is told. */
static bool read_statement(struct pipeline *self, struct query *query, bool ok, struct error *err)
{
    struct error later;
    while (self->server && await_result(self, ok ? err : &later)) {
        PGresult *result = PQgetResult(self->server);
        if (!result)
            return ok;
        ExecStatusType status = PQresultStatus(result);
        if (ok && status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) {
            text_store(self->state, sizeof self->state,
                       text_or(PQresultErrorField(result, PG_DIAG_SQLSTATE), ""));
            ok = pipeline_fail(PQresultErrorMessage(result), err);
        }
        if (ok && query)
            keep_rows(result, query);
        PQclear(result);
    }
    return false;
}

static bool read_sync(struct pipeline *self, struct error *err)
{
    if (!self->server || !await_result(self, err))
        return false;
    PGresult *result = PQgetResult(self->server);
    bool is_sync = PQresultStatus(result) == PGRES_PIPELINE_SYNC;
    PQclear(result);
    self->queued = self->queued_bytes = 0;
    self->is_flushed = false;
    return is_sync || pipeline_close(self, NULL, err);
}

bool pipeline_ask(struct pipeline *self, struct query *first, const struct queries *queries,
                  struct error *err)
{
    size_t unread = self->queued;
    bool ok = !first || enqueue(self, &first->statement, err);
    EACH(query, queries)
        ok = ok && enqueue(self, &(*query)->statement, err);
    if (!ok || !pipeline_flush(self, err))
        return false;
    self->state[0] = '\0';
    for (; unread > 0; unread--)
        ok = read_statement(self, NULL, ok, err);
    if (first)
        ok = read_statement(self, first, ok, err);
    EACH(query, queries)
        ok = read_statement(self, *query, ok, err);
    struct error later;
    return read_sync(self, ok ? err : &later) && ok;
}

bool pipeline_wait(struct pipeline *self, struct error *err)
{
    return self->queued == 0 || pipeline_ask(self, NULL, &(struct queries){0}, err);
}

bool pipeline_send(struct pipeline *self, const struct statement *statement, struct error *err)
{
    return enqueue(self, statement, err) &&
           ((self->queued < QUEUED_MAX && self->queued_bytes < QUEUED_BYTES_MAX) ||
            pipeline_wait(self, err));
}
