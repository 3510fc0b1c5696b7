#include "lakesync/store/ahead.h"

#include <string.h>

enum { AHEAD_MAX = 256 }; /* Any more are asked when they are needed. */

static bool are_equal(const struct statement *a, const struct statement *b)
{
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++) {
        const struct value *x = &a->values[i];
        const struct value *y = &b->values[i];
        equal = x->is_integer == y->is_integer && x->integer == y->integer &&
                (x->text == y->text || text_equal(x->text, y->text));
    }
    return equal && text_equal(a->sql, b->sql);
}

/* Never another function's query, whose rows are released with that one's arena. */
static struct query **find(const struct tx *tx, const struct statement *statement)
{
    EACH(query, &tx->connection->memory.ahead)
        if ((*query)->arena == tx->caller_arena && are_equal(&(*query)->statement, statement))
            return query;
    return NULL;
}

static struct statement copy(struct arena *arena, const struct statement *statement)
{
    struct value *values = arena_alloc(arena, statement->count * sizeof *values);
    for (size_t i = 0; i < statement->count; i++) {
        values[i] = statement->values[i];
        values[i].text = text_copy(arena, values[i].text);
    }
    return (struct statement){text_copy(arena, statement->sql), values, statement->count,
                              statement->keyed_table};
}

void ahead_add(struct tx *tx, const struct statement *statement)
{
    struct queries *ahead = &tx->connection->memory.ahead;
    if (ahead->count == AHEAD_MAX || find(tx, statement) ||
        (tx->look_ahead == AHEAD_KEYED && !statement->keyed_table))
        return;
    struct query *query = arena_alloc(tx->caller_arena, sizeof *query);
    *query = (struct query){copy(tx->caller_arena, statement), tx->caller_arena};
    LIST_ADD(tx->caller_arena, ahead, query);
}

struct query *ahead_take(struct tx *tx, const struct statement *statement)
{
    struct queries *ahead = &tx->connection->memory.ahead;
    struct query **found = find(tx, statement);
    if (!found)
        return NULL;
    struct query *query = *found;
    *found = ahead->items[--ahead->count];
    return query;
}

static bool outlasts(const struct statement *read, const struct statement *write)
{
    if (!read->keyed_table)
        return false;
    if (text_equal(read->keyed_table, write->keyed_table))
        return !text_starts_with(read->values[0].text, write->values[0].text);
    return !strstr(write->sql, read->keyed_table);
}

void ahead_forget(struct tx *tx, const struct statement *write)
{
    struct queries *ahead = &tx->connection->memory.ahead;
    size_t kept = 0;
    EACH(query, ahead)
        if (outlasts(&(*query)->statement, write))
            ahead->items[kept++] = *query;
    ahead->count = kept;
}

void ahead_ask(struct tx *tx, struct query *last)
{
    struct query *items[AHEAD_MAX + 1];
    struct queries open = {items};
    EACH(query, &tx->connection->memory.ahead)
        if (!(*query)->is_answered)
            items[open.count++] = *query;
    if (last)
        items[open.count++] = last;
    tx->failed = !tx->connection->driver->ask(tx->connection, &open, tx->err);
    EACH(query, &open)
        (*query)->is_answered = true;
}
