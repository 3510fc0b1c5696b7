#include "lakesync/sync/survey.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int compare_nocase(const void *left, const void *right)
{
    return strcasecmp(((const struct sighting *)left)->name,
                      ((const struct sighting *)right)->name);
}

static int compare_names(const void *left, const void *right)
{
    int order = compare_nocase(left, right);
    return order != 0 ? order
                      : strcmp(((const struct sighting *)left)->name,
                               ((const struct sighting *)right)->name);
}

void survey_index(struct survey *survey)
{
    if (survey->count == 0)
        return;
    qsort(survey->items, survey->count, sizeof *survey->items, compare_names);
    size_t kept = 1;
    for (size_t i = 1; i < survey->count; i++) {
        struct sighting *last = &survey->items[kept - 1];
        struct maybe_integer version = survey->items[i].version;
        if (!text_equal(survey->items[i].name, last->name))
            survey->items[kept++] = survey->items[i];
        else if (version.known && (!last->version.known || version.value < last->version.value))
            last->version = version;
    }
    survey->count = kept;
}

static struct sighting *search(const struct survey *survey, const char *name,
                               int (*compare)(const void *, const void *))
{
    return survey->count == 0 ? NULL
                              : bsearch(&(struct sighting){name}, survey->items, survey->count,
                                        sizeof *survey->items, compare);
}

struct sighting *survey_find(const struct survey *survey, const char *name)
{
    return search(survey, name, compare_names);
}

const struct sighting *survey_find_nocase(const struct survey *survey, const char *name)
{
    const struct sighting *seen = search(survey, name, compare_nocase);
    if (!seen || (seen > survey->items && compare_nocase(seen - 1, seen) == 0) ||
        (seen + 1 < survey->items + survey->count && compare_nocase(seen + 1, seen) == 0))
        return NULL;
    return seen;
}

struct survey survey_copy(struct arena *arena, const struct survey *survey)
{
    struct survey copy = {.asked_at_ms = survey->asked_at_ms};
    EACH(seen, survey) {
        struct sighting own = *seen;
        own.name = text_copy(arena, seen->name);
        own.trouble = text_copy(arena, seen->trouble);
        LIST_ADD(arena, &copy, own);
    }
    return copy;
}
