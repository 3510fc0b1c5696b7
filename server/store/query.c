#include "lakesync/store/query.h"

#include <stdlib.h>
#include <string.h>

#include "lakesync/store/ahead.h"

struct rows tx_execute(struct tx *tx, const struct statement *statement)
{
    bool is_read = text_starts_with(statement->sql, "SELECT");
    if (tx->look_ahead && is_read)
        ahead_add(tx, statement);
    if (tx->look_ahead || tx->failed)
        return (struct rows){0};
    if (!is_read)
        ahead_forget(tx, statement);
    struct query fresh = {*statement, tx->arena};
    struct query *query = ahead_take(tx, statement);
    query = query && query->is_answered ? query : &fresh;
    if (!query->is_answered)
        ahead_ask(tx, query);
    return tx->failed ? (struct rows){0} : query->rows;
}

void tx_send(struct tx *tx, const struct statement *statement)
{
    if (tx->look_ahead || tx->failed)
        return;
    ahead_forget(tx, statement);
    tx->failed = !tx->connection->driver->send(tx->connection, statement, tx->err);
}

void tx_read_ahead(struct tx *tx, tx_function *reads, void *context)
{
    if (!tx->connection->driver->is_shared)
        return;
    struct tx trial = *tx;
    trial.look_ahead = tx->look_ahead ? tx->look_ahead : AHEAD_ALL;
    reads(&trial, context);
}

struct arena *tx_begin_scratch(struct tx *tx)
{
    struct arena *outer = tx->arena;
    tx->arena = arena_new();
    return outer;
}

void tx_end_scratch(struct tx *tx, struct arena *outer)
{
    arena_free(tx->arena);
    tx->arena = outer;
}

bool tx_unpack(struct tx *tx, const struct shape *shape, const char *text, void *out)
{
    if (record_unpack(tx->arena, shape, text, out))
        return true;
    memset(out, 0, shape->size);
    return false;
}

int64_t cell_integer(const char *cell)
{
    return cell ? strtoll(cell, NULL, 10) : 0;
}

int64_t rows_integer(struct rows rows, int64_t otherwise)
{
    return rows.count > 0 && rows.items[0][0] ? cell_integer(rows.items[0][0]) : otherwise;
}

struct texts rows_texts(struct arena *arena, struct rows rows)
{
    struct texts texts = {0};
    EACH(row, &rows)
        LIST_ADD(arena, &texts, (*row)[0]);
    return texts;
}
