/* Running statements, for the files that hold the queries. */
#pragma once
#include "lakesync/store/driver.h"

static inline struct value sql_text(const char *text)
{
    return (struct value){.text = text};
}

static inline struct value sql_integer(int64_t integer)
{
    return (struct value){.is_integer = true, .integer = integer};
}

#define STATEMENT(sql, ...)                                                    \
    (struct statement)                                                         \
    {                                                                          \
        sql, (const struct value[]){__VA_ARGS__},                              \
            sizeof((const struct value[]){__VA_ARGS__}) / sizeof(struct value) \
    }

/* QUERY(tx, "SELECT state FROM jobs WHERE id = $1", sql_text(id)) waits for its rows. */
#define QUERY(tx, sql, ...) tx_execute(tx, &STATEMENT(sql, __VA_ARGS__))
/* For a statement whose rows nobody reads. It costs no round trip: it travels with the next query
 * or the commit, and its failure may show only then. Its values are copied at once. */
#define SEND(tx, sql, ...) tx_send(tx, &STATEMENT(sql, __VA_ARGS__))

/* A keyed query reads the row of `table` whose key is $1. Once read ahead, it outlasts writes that
 * do not name the table, and keyed writes: these promise to change what it finds only for keys that
 * start with their own $1. There are four: a task's lease, whether there is a refresh, and an
 * endpoint's health, each by its id, and a job's id by its Idempotency-Key. */
#define QUERY_KEYED(tx, table, sql, ...) \
    tx_execute(tx, statement_keyed(&STATEMENT(sql, __VA_ARGS__), table))
#define SEND_KEYED(tx, table, sql, ...) \
    tx_send(tx, statement_keyed(&STATEMENT(sql, __VA_ARGS__), table))

static inline struct statement *statement_keyed(struct statement *statement, const char *table)
{
    statement->keyed_table = table;
    return statement;
}

struct rows tx_execute(struct tx *tx, const struct statement *statement);
void tx_send(struct tx *tx, const struct statement *statement);

/* For a statement without values. */
static inline struct rows tx_ask(struct tx *tx, const char *sql)
{
    return tx_execute(tx, &(struct statement){.sql = sql});
}

/* Reads a stored record. One that is damaged leaves `out` zeroed: see damage.h. */
MUST_USE bool tx_unpack(struct tx *tx, const struct shape *shape, const char *text, void *out);

/* 0 for NULL. */
int64_t cell_integer(const char *cell);
/* The first cell of the first row, or `otherwise` if there is none or it is NULL. */
int64_t rows_integer(struct rows rows, int64_t otherwise);
/* The first cell of each row. */
struct texts rows_texts(struct arena *arena, struct rows rows);

/* How many migrations are still to run. A schema newer than this build fails the transaction. */
int64_t store_migrations_due(struct tx *tx);
/* Brings the schema up to date. */
void store_migrate(struct tx *tx, void *unused);
