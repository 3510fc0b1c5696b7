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

void sql_catalog_index(struct sql_catalog *survey)
{
    if (survey->count == 0)
        return;
    qsort(survey->items, survey->count, sizeof *survey->items, compare_names);
    size_t kept = 1;
    for (size_t i = 1; i < survey->count; i++) {
        struct sql_table *last = &survey->items[kept - 1];
        struct maybe_integer version = survey->items[i].version;
        if (!text_equal(survey->items[i].name, last->name))
            survey->items[kept++] = survey->items[i];
        else if (version.known && (!last->version.known || version.value < last->version.value))
            last->version = version;
    }
    survey->count = kept;
}

static struct sql_table *search(const struct sql_catalog *survey, const char *name,
                                int (*compare)(const void *, const void *))
{
    return survey->count == 0 ? NULL
                              : bsearch(&(struct sql_table){name}, survey->items, survey->count,
                                        sizeof *survey->items, compare);
}

struct sql_table *sql_catalog_find(const struct sql_catalog *survey, const char *name)
{
    return search(survey, name, compare_names);
}

const struct sql_table *sql_catalog_find_nocase(const struct sql_catalog *survey, const char *name)
{
    const struct sql_table *seen = search(survey, name, compare_nocase);
    if (!seen || (seen > survey->items && compare_nocase(seen - 1, seen) == 0) ||
        (seen + 1 < survey->items + survey->count && compare_nocase(seen + 1, seen) == 0))
        return NULL;
    return seen;
}

struct sql_catalog sql_catalog_copy(struct arena *arena, const struct sql_catalog *survey)
{
    struct sql_catalog copy = {.asked_at_ms = survey->asked_at_ms};
    EACH(seen, survey) {
        struct sql_table own = *seen;
        own.name = text_copy(arena, seen->name);
        own.trouble = text_copy(arena, seen->trouble);
        LIST_ADD(arena, &copy, own);
    }
    return copy;
}
