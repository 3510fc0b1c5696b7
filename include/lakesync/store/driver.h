/* What the store needs of a database. Statements name their values $1, $2 and so on. */
#pragma once
#include "lakesync/store/store.h"

struct value {
    bool is_integer;
    int64_t integer;
    const char *text; /* NULL is SQL's NULL. */
};

/* Each row is an array of its cells as text, with NULL for SQL's NULL. */
struct rows {
    LIST_OF(const char **);
};

struct statement {
    const char *sql;
    const struct value *values;
    size_t count;
    const char *keyed_table; /* See QUERY_KEYED. Mostly NULL. */
};

/* A statement whose rows somebody reads. */
struct query {
    struct statement statement;
    struct arena *arena; /* For the rows. */
    struct rows rows;
    bool is_answered;
};

struct queries {
    LIST_OF(struct query *);
};

enum tx_mode { TX_READ, TX_LAZY_WRITE, TX_DURABLE_WRITE };

struct driver {
    const char *name;
    /* What {key} and {clustered} stand for in migrations. */
    const char *key_type;
    const char *clustered;
    bool is_shared;

    /* Sees, without changing anything, that a writer could work. Gives a reader, or NULL if the
     * database is yet to be created. */
    bool (*look)(const struct store_settings *settings, struct connection **out_reader,
                 struct error *err);
    const char *schema_query; /* Finds a row if the table schema_migrations is there. */

    /* The first connection, and only that, is the writer. */
    struct connection *(*connect)(const struct store_settings *settings, bool is_writer,
                                  struct error *err);
    void (*disconnect)(struct connection *connection);
    /* A server hears of `begin` and `send` with the next `ask` or `commit`, which then fails if
     * they did. The `ask` that follows the `begin` of a write sets `server_state`. */
    bool (*begin)(struct connection *connection, enum tx_mode mode, struct error *err);
    bool (*send)(struct connection *connection, const struct statement *statement,
                 struct error *err);
    bool (*ask)(struct connection *connection, const struct queries *queries, struct error *err);
    bool (*commit)(struct connection *connection, struct error *err);
    void (*roll_back)(struct connection *connection);
};

/* Every later schema must answer these two, so that an older replica can tell that it is older. */
#define SCHEMA_VERSION_QUERY "SELECT max(version) FROM schema_migrations"
#define CLOCK_CORRECTION_QUERY "SELECT value FROM counters WHERE name = 'clock_correction'"

/* What a shared database says as a write begins. Before the migrations, only the time. */
struct server_state {
    int64_t now_ms;
    int64_t schema_version;
    int64_t clock_correction;
};

/* What the functions that share a transaction need not ask again. */
struct tx_memory {
    struct queries ahead; /* See tx_read_ahead. */
    bool has_unfinished_jobs;
    int64_t unfinished_jobs;
};

/* Each driver's connection starts with this. */
struct connection {
    const struct driver *driver;
    bool is_migrated;
    struct server_state server_state;
    struct tx_memory memory;
};

extern const struct driver sqlite_driver;
extern const struct driver postgres_driver;
