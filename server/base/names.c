#include "lakesync/base/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <uninorm.h>

enum { COMPARED_MAX = 256, EDITS_MAX = 3, PREFIX_SIZE_MIN = 4, SUGGESTED_MAX = 10 };

static const char *normalize(struct arena *arena, uninorm_t form, const char *name)
{
    if (text_is_empty(name) || utf8_length(name) == strlen(name))
        return name;
    size_t size = 0;
    uint8_t *normal = u8_normalize(form, (const uint8_t *)name, strlen(name), NULL, &size);
    if (!normal)
        out_of_memory();
    const char *copy = arena_copy(arena, normal, size);
    free(normal);
    return copy;
}

const char *name_compose(struct arena *arena, const char *name)
{
    return normalize(arena, UNINORM_NFC, name);
}

const char *name_other_form(struct arena *arena, const char *name)
{
    const char *other = name_compose(arena, name);
    if (text_equal(other, name))
        other = normalize(arena, UNINORM_NFD, name);
    return text_equal(other, name) ? NULL : other;
}

static bool is_same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many bytes must be added, dropped, replaced or swapped with the next, ignoring ASCII case. */
static int64_t count_edits(const char *a, size_t a_size, const char *b, size_t b_size)
{
    int64_t rows[3][COMPARED_MAX + 1];
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = (int64_t)j;
    for (size_t i = 1; i <= a_size; i++) {
        int64_t *row = rows[i % 3];
        const int64_t *above = rows[(i - 1) % 3];
        row[0] = (int64_t)i;
        for (size_t j = 1; j <= b_size; j++) {
            row[j] = min_i64(above[j - 1] + !is_same_letter(a[i - 1], b[j - 1]),
                             min_i64(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && is_same_letter(a[i - 1], b[j - 2]) &&
                is_same_letter(a[i - 2], b[j - 1]))
                row[j] = min_i64(row[j], rows[(i - 2) % 3][j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

/* INT64_MAX if it is far. A name that was cut short, as timeout for timeout_seconds, is near, but
 * less so than any slip. */
static int64_t distance(const char *candidate, const char *name)
{
    size_t size = strnlen(name, COMPARED_MAX);
    size_t candidate_size = strnlen(candidate, COMPARED_MAX);
    int64_t edits_max = min_i64((int64_t)size / 3, EDITS_MAX);
    if (llabs((int64_t)size - (int64_t)candidate_size) <= edits_max) {
        int64_t edits = count_edits(candidate, candidate_size, name, size);
        if (edits <= edits_max)
            return edits;
    }
    bool is_cut_short = size >= PREFIX_SIZE_MIN && strncasecmp(candidate, name, size) == 0;
    return is_cut_short ? EDITS_MAX + 1 : INT64_MAX;
}

struct texts names_nearest(struct arena *arena, const struct texts *candidates, const char *name)
{
    struct texts nearest = {0};
    int64_t least = INT64_MAX - 1;
    name = name_compose(arena, name);
    EACH(candidate, candidates) {
        int64_t found = distance(name_compose(arena, *candidate), name);
        if (found < least)
            nearest.count = 0;
        least = min_i64(least, found);
        if (found == least && nearest.count <= SUGGESTED_MAX &&
            !texts_contain(&nearest, *candidate))
            LIST_ADD(arena, &nearest, *candidate);
    }
    return nearest;
}

const char *names_suggest(struct arena *arena, const struct texts *names)
{
    struct buffer text = {.arena = arena};
    for (size_t i = 0; i < names->count && i < SUGGESTED_MAX; i++) {
        const char *separator = i + 1 == names->count ? " or " : ", ";
        buffer_format(&text, "%s\"%s\"", i == 0 ? "; did you mean " : separator, names->items[i]);
    }
    if (names->count > 0)
        buffer_add_text(&text, names->count > SUGGESTED_MAX ? " or another like them?" : "?");
    return buffer_text(&text);
}
