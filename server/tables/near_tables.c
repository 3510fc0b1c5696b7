#include "lakesync/tables/near_tables.h"

#include <string.h>

#include "lakesync/base/names.h"

static const char *without_schema(const char *name)
{
    const char *dot = strchr(name, '.');
    return dot ? dot + 1 : name;
}

const char *near_tables(struct arena *arena, const struct table_key *key,
                        const struct report *report)
{
    struct arena *scratch = arena_new();
    struct texts bare = {0};
    EACH(row, report)
        if (!text_equal(row->name, key->name))
            LIST_ADD(scratch, &bare, without_schema(row->name));
    bare = names_nearest(scratch, &bare, text_or(key->parts.name, key->name));
    struct texts tables = {0};
    EACH(row, report)
        if (!text_equal(row->name, key->name) && texts_contain(&bare, without_schema(row->name)))
            LIST_ADD(scratch, &tables, row->name);
    /* Where the caller gave a schema, that may tell which of them was meant. */
    struct texts closer =
        key->parts.schema ? names_nearest(scratch, &tables, key->name) : (struct texts){0};
    const char *suggestion = names_suggest(arena, closer.count > 0 ? &closer : &tables);
    arena_free(scratch);
    return text_or(suggestion, NULL);
}
