#include "lakesync/base/json_text.h"

#include <inttypes.h>
#include <string.h>

#include "lakesync/base/time.h"

void json_write_span(struct buffer *out, struct json_span span)
{
    int last = out->size > 0 ? out->data[out->size - 1] : '[';
    if (last != '[' && last != '{' && last != ':')
        buffer_add(out, ",", 1);
    buffer_add(out, span.start, span.size);
}

void json_write_raw(struct buffer *out, const char *json)
{
    json_write_span(out, (struct json_span){json, strlen(json)});
}

static void write_escape(struct buffer *out, char c)
{
    static const char plain[] = "\"\\\b\f\n\r\t";
    const char *found = strchr(plain, c);
    if (found)
        buffer_format(out, "\\%c", "\"\\bfnrt"[found - plain]);
    else
        buffer_format(out, "\\u%04x", (unsigned)c);
}

void json_write_text(struct buffer *out, const char *text)
{
    json_write_raw(out, text ? "\"" : "null");
    if (!text)
        return;
    for (const char *at = text; *at; at++) {
        if ((unsigned char)*at >= ' ' && *at != '"' && *at != '\\')
            continue;
        buffer_add(out, text, (size_t)(at - text));
        write_escape(out, *at);
        text = at + 1;
    }
    buffer_add_text(out, text);
    buffer_add(out, "\"", 1);
}

void json_write_name(struct buffer *out, const char *name)
{
    json_write_text(out, name);
    buffer_add(out, ":", 1);
}

void json_write_integer(struct buffer *out, int64_t value)
{
    json_write_raw(out, "");
    buffer_format(out, "%" PRId64, value);
}

void json_write_time(struct buffer *out, int64_t at_ms)
{
    json_write_text(out, at_ms != 0 ? time_format(at_ms).text : NULL);
}

/* Where the string that opens at `at` is closed, or the span's size if it never is. */
static size_t string_end(struct json_span span, size_t at)
{
    while (++at < span.size) {
        const char *quote = memchr(span.start + at, '"', span.size - at);
        if (!quote)
            break;
        at = (size_t)(quote - span.start);
        size_t backslashes = 0;
        while (span.start[at - 1 - backslashes] == '\\')
            backslashes++;
        if (backslashes % 2 == 0)
            return at;
    }
    return span.size;
}

struct json_spans json_split(struct arena *arena, struct json_span parent)
{
    struct json_spans parts = {0};
    const char *text = parent.start;
    if (parent.size == 0 || (*text != '[' && *text != '{'))
        return parts;
    size_t start = 1;
    int depth = 0;
    for (size_t at = 0; at < parent.size; at++) {
        char c = text[at];
        if (c == '"')
            at = string_end(parent, at);
        depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        if (at > start && (depth == 0 || (depth == 1 && c == ','))) {
            LIST_ADD(arena, &parts, (struct json_span){text + start, at - start});
            start = at + 1;
        }
        if (depth <= 0)
            return at + 1 == parent.size ? parts : (struct json_spans){0};
    }
    return (struct json_spans){0};
}

struct json_span json_span_get(const struct json_spans *members, const char *name)
{
    size_t size = strlen(name);
    EACH(member, members)
        if (member->size > size + 3 && memcmp(member->start + 1, name, size) == 0 &&
            memcmp(member->start + 1 + size, "\":", 2) == 0)
            return (struct json_span){member->start + size + 3, member->size - size - 3};
    return (struct json_span){""};
}

bool json_span_is(struct json_span span, const char *json)
{
    return span.size == strlen(json) && memcmp(span.start, json, span.size) == 0;
}
