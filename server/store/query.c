#include "lakesync/store/query.h"

#include <stdlib.h>

struct rows tx_execute(struct tx *tx, const struct statement *statement)
{
    struct rows rows = {0};
    if (!tx->failed)
        tx->failed =
            !tx->connection->driver->execute(tx->connection, statement, tx->arena, &rows, tx->err);
    return tx->failed ? (struct rows){0} : rows;
}

void tx_send(struct tx *tx, const struct statement *statement)
{
    if (!tx->failed)
        tx->failed =
            !tx->connection->driver->execute(tx->connection, statement, tx->arena, NULL, tx->err);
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
    tx->met_damage = !tx->failed;
    tx->failed = true;
    return FAIL(tx->err, ERROR_STORE_UNAVAILABLE, "a stored row is damaged");
}

bool tx_forgive_damage(struct tx *tx)
{
    if (!tx->met_damage)
        return false;
    tx->met_damage = tx->failed = false;
    return true;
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
