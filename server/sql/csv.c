#include "lakesync/sql/csv.h"

#include <string.h>

/* NULL if its quote is never closed. */
static const char *read_field(struct arena *arena, const char **text)
{
    const char *start = *text;
    if (*start != '"') {
        *text += strcspn(start, ",\r\n");
        return arena_copy(arena, start, (size_t)(*text - start));
    }
    struct buffer field = {.arena = arena};
    for (const char *end = strchr(++start, '"'); end; end = strchr(start, '"')) {
        bool is_doubled = end[1] == '"';
        buffer_add(&field, start, (size_t)(end - start) + is_doubled);
        *text = start = end + 1 + is_doubled;
        if (!is_doubled)
            return buffer_text(&field);
    }
    return NULL;
}

static bool skip(const char **text, const char *mark)
{
    bool is_there = text_starts_with(*text, mark);
    *text += is_there ? strlen(mark) : 0;
    return is_there;
}

bool csv_read_record(struct arena *arena, const char **text, const char **out_fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && !skip(text, ","))
            return false;
        out_fields[i] = read_field(arena, text);
        if (!out_fields[i])
            return false;
    }
    return !**text || skip(text, "\r\n") || skip(text, "\n");
}

bool csv_find_record(const char **text)
{
    *text += strspn(*text, "\r\n");
    return **text != '\0';
}
