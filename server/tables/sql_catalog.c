#include "lakesync/tables/sql_catalog.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int compare_nocase(const void *left, const void *right)
{
    return strcasecmp(((const struct sql_table *)left)->name,
                      ((const struct sql_table *)right)->name);
}

static int compare_names(const void *left, const void *right)
{
    int order = compare_nocase(left, right);
    return order != 0 ? order
                      : strcmp(((const struct sql_table *)left)->name,
                               ((const struct sql_table *)right)->name);
}

void sql_catalog_index(struct sql_catalog *catalog)
{
    if (catalog->count == 0)
        return;
    qsort(catalog->items, catalog->count, sizeof *catalog->items, compare_names);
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

static struct sql_table *search(const struct sql_catalog *catalog, const char *name,
                                int (*compare)(const void *, const void *))
{
    return catalog->count == 0 ? NULL
                               : bsearch(&(struct sql_table){name}, catalog->items, catalog->count,
                                         sizeof *catalog->items, compare);
}

struct sql_table *sql_catalog_find(const struct sql_catalog *catalog, const char *name)
{
    return search(catalog, name, compare_names);
}

const struct sql_table *sql_catalog_find_nocase(const struct sql_catalog *catalog, const char *name)
{
    const struct sql_table *seen = search(catalog, name, compare_nocase);
    if (!seen || (seen > catalog->items && compare_nocase(seen - 1, seen) == 0) ||
        (seen + 1 < catalog->items + catalog->count && compare_nocase(seen + 1, seen) == 0))
        return NULL;
    return seen;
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
        own.trouble = text_copy(arena, seen->trouble);
        LIST_ADD(arena, &copy, own);
    }
    return copy;
}
