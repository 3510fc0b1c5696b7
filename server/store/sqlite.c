/* The driver for SQLite: one file in WAL mode, owned by one process. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "lakesync/store/driver.h"

enum { PREPARED_MAX = 128 }; /* More than the store has statements. */

/* The file grows by this much at a time. */
#define FILE_CHUNK_SIZE (256 * KIB)
/* Room in the write-ahead log for deleting the largest job, whose pages may be overwritten. */
#define LOG_RESERVED_SIZE (4 * MIB)

struct prepared {
    size_t sql_size;
    sqlite3_stmt *statement;
};

struct sqlite_connection {
    struct connection base;
    sqlite3 *db;
    int lock_fd;
    enum tx_mode write_mode;
    int64_t page_size; /* 0 unless it writes to a file. */
    int64_t reserved_size;
    bool lacks_space;
    struct prepared prepared[PREPARED_MAX];
    size_t prepared_count;
};

static bool fail(struct sqlite_connection *self, struct error *err)
{
    int code = sqlite3_errcode(self->db);
    self->lacks_space = code == SQLITE_FULL || code == SQLITE_IOERR;
    return FAIL(err, ERROR_STORE_UNAVAILABLE, "the database failed: %s", sqlite3_errmsg(self->db));
}

static sqlite3_stmt *prepare(struct sqlite_connection *self, const char *sql)
{
    size_t size = strlen(sql);
    for (const struct prepared *known = self->prepared;
         known < self->prepared + self->prepared_count; known++)
        if (known->sql_size == size && text_equal(sqlite3_sql(known->statement), sql))
            return known->statement;
    if (self->prepared_count == PREPARED_MAX)
        sqlite3_finalize(self->prepared[--self->prepared_count].statement);
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v3(self->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) ==
        SQLITE_OK)
        self->prepared[self->prepared_count++] = (struct prepared){size, statement};
    return statement;
}

static void bind(sqlite3_stmt *prepared, const struct statement *statement)
{
    /* SQLite numbers $3 by where it first appears, so go by its name. */
    for (int i = 1; i <= sqlite3_bind_parameter_count(prepared); i++) {
        const struct value *value =
            &statement->values[strtol(sqlite3_bind_parameter_name(prepared, i) + 1, NULL, 10) - 1];
        if (value->is_integer)
            sqlite3_bind_int64(prepared, i, value->integer);
        else
            sqlite3_bind_text(prepared, i, value->text, -1, SQLITE_STATIC);
    }
}

/* SQLite gives NULL both for a NULL value and for one that it has no memory to convert. */
static char *read_cell(struct arena *arena, sqlite3_stmt *prepared, int column)
{
    bool is_null = sqlite3_column_type(prepared, column) == SQLITE_NULL;
    const char *text = (const char *)sqlite3_column_text(prepared, column);
    if (!text && !is_null)
        out_of_memory();
    return text_copy(arena, text);
}

static const char **read_row(sqlite3_stmt *prepared, struct arena *arena)
{
    int count = sqlite3_column_count(prepared);
    const char **cells = arena_alloc(arena, (size_t)count * sizeof *cells);
    for (int i = 0; i < count; i++)
        cells[i] = read_cell(arena, prepared, i);
    return cells;
}

static bool execute(struct connection *connection, const struct statement *statement,
                    struct arena *arena, struct rows *out, struct error *err)
{
    struct sqlite_connection *self = (struct sqlite_connection *)connection;
    sqlite3_stmt *prepared = prepare(self, statement->sql);
    if (!prepared)
        return fail(self, err);
    if (statement->count > 0)
        bind(prepared, statement);
    int code = SQLITE_OK;
    while ((code = sqlite3_step(prepared)) == SQLITE_ROW)
        if (out)
            LIST_ADD(arena, out, read_row(prepared, arena));
    bool done = code == SQLITE_DONE || fail(self, err);
    sqlite3_reset(prepared);
    sqlite3_clear_bindings(prepared);
    return done;
}

static bool send_one(struct connection *connection, const struct statement *statement,
                     struct error *err)
{
    return execute(connection, statement, NULL, NULL, err);
}

static bool ask(struct connection *connection, const struct queries *queries, struct error *err)
{
    EACH(query, queries)
        if (!execute(connection, &(*query)->statement, (*query)->arena, &(*query)->rows, err))
            return false;
    return true;
}

static bool command(struct connection *connection, const char *sql, struct error *err)
{
    return execute(connection, &(struct statement){.sql = sql}, NULL, NULL, err);
}

/* A pragma takes effect when it is prepared, so it cannot be kept for reuse. */
static bool pragma(struct sqlite_connection *self, const char *sql, struct error *err)
{
    return sqlite3_exec(self->db, sql, NULL, NULL, NULL) == SQLITE_OK || fail(self, err);
}

static bool begin(struct connection *connection, enum tx_mode mode, struct error *err)
{
    struct sqlite_connection *self = (struct sqlite_connection *)connection;
    if (mode == TX_READ)
        return command(connection, "BEGIN", err);
    if (mode != self->write_mode &&
        !pragma(self,
                mode == TX_DURABLE_WRITE ? "PRAGMA synchronous = FULL"
                                         : "PRAGMA synchronous = NORMAL",
                err))
        return false;
    self->write_mode = mode;
    return command(connection, "BEGIN IMMEDIATE", err);
}

/* For a pragma that gives a number. 0 on failure. */
static int64_t ask_number(struct sqlite_connection *self, const char *sql)
{
    sqlite3_stmt *prepared = prepare(self, sql);
    int64_t number = sqlite3_step(prepared) == SQLITE_ROW ? sqlite3_column_int64(prepared, 0) : 0;
    sqlite3_reset(prepared);
    return number;
}

/* Takes disk space for the file or its log, as `pointer` says. */
static bool reserve(struct sqlite_connection *self, int pointer, sqlite3_int64 size)
{
    sqlite3_file *file = NULL;
    int chunk_size = FILE_CHUNK_SIZE;
    sqlite3_file_control(self->db, "main", pointer, (void *)&file);
    return file && file->pMethods &&
           file->pMethods->xFileControl(file, SQLITE_FCNTL_CHUNK_SIZE, &chunk_size) == SQLITE_OK &&
           file->pMethods->xFileControl(file, SQLITE_FCNTL_SIZE_HINT, &size) == SQLITE_OK;
}

/* A page is committed to the log only once the file has room for it. So the log can always be
 * emptied, and on a full disk it can then take the deletions that make room. */
static bool reserve_pages(struct sqlite_connection *self, struct error *err)
{
    int64_t size = self->page_size * ask_number(self, "PRAGMA page_count");
    if (size <= self->reserved_size)
        return true;
    if (self->reserved_size == 0) /* A smaller log still works, so a failure is none. */
        reserve(self, SQLITE_FCNTL_JOURNAL_POINTER, LOG_RESERVED_SIZE);
    if (!reserve(self, SQLITE_FCNTL_FILE_POINTER, size))
        return FAIL(err, ERROR_STORE_UNAVAILABLE, "the database failed: its file cannot grow");
    self->reserved_size = size;
    return true;
}

static bool commit(struct connection *connection, struct error *err)
{
    return reserve_pages((struct sqlite_connection *)connection, err) &&
           command(connection, "COMMIT", err);
}

static void roll_back(struct connection *connection)
{
    struct sqlite_connection *self = (struct sqlite_connection *)connection;
    struct error ignored;
    if (!sqlite3_get_autocommit(self->db))
        command(connection, "ROLLBACK", &ignored);
    /* The next write then starts the log again, in the space that it already has. */
    if (self->lacks_space && self->page_size > 0)
        sqlite3_wal_checkpoint_v2(self->db, NULL, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
    self->lacks_space = false;
}

static void disconnect(struct connection *connection)
{
    struct sqlite_connection *self = (struct sqlite_connection *)connection;
    if (!self)
        return;
    while (self->prepared_count > 0)
        sqlite3_finalize(self->prepared[--self->prepared_count].statement);
    sqlite3_close(self->db);
    if (self->lock_fd >= 0)
        close(self->lock_fd);
    free(self);
}

/* One process owns the file. It holds read tokens, so it is made for its owner alone. */
static bool own_file(struct sqlite_connection *self, const char *path, struct error *err)
{
    self->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (self->lock_fd < 0)
        return FAIL(err, ERROR_STORE_UNAVAILABLE, "cannot open %s: %s", path,
                    strerrordesc_np(errno));
    if (flock(self->lock_fd, LOCK_EX | LOCK_NB) != 0)
        return FAIL(err, ERROR_STORE_UNAVAILABLE, "%s is in use by another process", path);
    return true;
}

static bool open_file(struct sqlite_connection *self, const char *path, bool is_writer,
                      struct error *err)
{
    if (is_writer && !text_equal(path, STORE_IN_MEMORY) && !own_file(self, path, err))
        return false;
    if (sqlite3_open_v2(path, &self->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK)
        return fail(self, err);
    sqlite3_busy_timeout(self->db, (int)(2 * SECOND_MS));
    if (!is_writer)
        return pragma(self, "PRAGMA query_only = ON; PRAGMA temp_store = MEMORY", err);
    if (self->lock_fd >= 0)
        self->page_size = ask_number(self, "PRAGMA page_size");
    return pragma(self,
                  "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 4000;"
                  "PRAGMA journal_size_limit = 16777216; PRAGMA temp_store = MEMORY",
                  err);
}

static struct connection *connect_to(const struct store_settings *settings, bool is_writer,
                                     struct error *err)
{
    struct sqlite_connection *self = must_calloc(sizeof *self);
    self->base.driver = &sqlite_driver;
    self->lock_fd = -1;
    if (is_writer) /* Its statistics take a lock in every allocation. Too late is harmless. */
        sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (open_file(self, settings->location, is_writer, err))
        return &self->base;
    disconnect(&self->base);
    return NULL;
}

static bool check_writable(const char *path, struct error *err)
{
    return access(path, R_OK | W_OK) == 0 ||
           FAIL(err, ERROR_STORE_UNAVAILABLE, "cannot write to %s: %s", path,
                strerrordesc_np(errno));
}

static bool look(const struct store_settings *settings, struct connection **out_reader,
                 struct error *err)
{
    char path[PATH_MAX];
    text_store(path, sizeof path, settings->location);
    if (!check_writable(dirname(path), err))
        return false;
    if (access(settings->location, F_OK) != 0)
        return true;
    if (check_writable(settings->location, err))
        *out_reader = connect_to(settings, false, err);
    return *out_reader != NULL;
}

const struct driver sqlite_driver = {
    .name = "SQLite",
    .key_type = "TEXT",
    .clustered = "WITHOUT ROWID",
    .look = look,
    .schema_query = "SELECT 1 FROM sqlite_master WHERE name = 'schema_migrations'",
    .connect = connect_to,
    .disconnect = disconnect,
    .begin = begin,
    .commit = commit,
    .roll_back = roll_back,
    .send = send_one,
    .ask = ask,
};
