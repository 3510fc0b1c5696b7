#include "lakesync/tables/sql_catalog.h"

#include <stdlib.h>

#include "lakesync/tables/table_key.h"

void sql_catalog_index(struct sql_catalog *catalog)
{
    if (catalog->count == 0)
        return;
    qsort(catalog->items, catalog->count, sizeof *catalog->items, name_index_compare);
    size_t kept = 1;
    for (size_t i = 1; i < catalog->count; i++) {
        struct sql_table *last = &catalog->items[kept - 1];
        struct maybe_integer version = catalog->items[i].version;
        if (!text_equal(catalog->items[i].name, last->name)) {
            catalog->items[kept++] = catalog->items[i];
            continue;
        }
        last->is_blocked = last->is_blocked || catalog->items[i].is_blocked;
        if (version.known && (!last->version.known || version.value < last->version.value))
            last->version = version;
    }
    catalog->count = kept;
}

struct sql_table *sql_catalog_find(const struct sql_catalog *catalog, const char *name)
{
    return (struct sql_table *)name_index_find(NAME_INDEX(catalog), name);
}

bool sql_catalog_has_versions(const struct sql_catalog *catalog)
{
    EACH(table, catalog)
        if (table->version.known)
            return true;
    return false;
}

struct sql_catalog sql_catalog_copy(struct arena *arena, const struct sql_catalog *catalog)
{
    struct sql_catalog copy = {.asked_at_ms = catalog->asked_at_ms};
    EACH(seen, catalog) {
        struct sql_table own = *seen;
        own.name = text_copy(arena, seen->name);
        own.parts = (struct table_name){text_copy(arena, seen->parts.schema),
                                        text_copy(arena, seen->parts.name)};
        own.columns = (struct texts){0};
        EACH(column, &seen->columns)
            LIST_ADD(arena, &own.columns, text_copy(arena, *column));
        own.trouble = text_copy(arena, seen->trouble);
        LIST_ADD(arena, &copy, own);
    }
    return copy;
}
