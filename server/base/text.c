#include "lakesync/base/text.h"

#include <ctype.h>
#include <endian.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistr.h>

static void buffer_reserve(struct buffer *buffer, size_t more)
{
    size_t needed = buffer->size + more + 1;
    if (needed <= buffer->capacity)
        return;
    buffer->capacity = needed > buffer->capacity * 2 ? needed + 100 : buffer->capacity * 2;
    buffer->data = arena_resize(buffer->arena, buffer->data, buffer->capacity);
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    buffer_reserve(buffer, size);
    if (size > 0)
        memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, text ? strlen(text) : 0);
}

PRINTF_LIKE(2, 0)
static void buffer_vformat(struct buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    buffer_reserve(buffer, 0);
    size_t room = buffer->capacity - buffer->size;
    size_t size = (size_t)vsnprintf(buffer->data + buffer->size, room, format, arguments);
    if (size >= room) {
        buffer_reserve(buffer, size);
        (void)vsnprintf(buffer->data + buffer->size, size + 1, format, again);
    }
    buffer->size += size;
    va_end(again);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}

char *buffer_text(struct buffer *buffer)
{
    buffer_add(buffer, NULL, 0);
    return buffer->data;
}

char *text_copy(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

char *text_format(struct arena *arena, const char *format, ...)
{
    struct buffer buffer = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&buffer, format, arguments);
    va_end(arguments);
    return buffer.data;
}

static char *copy_trimmed(struct arena *arena, const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    return arena_copy(arena, start, (size_t)(end - start));
}

char *text_trim(struct arena *arena, const char *text)
{
    return text ? copy_trimmed(arena, text, text + strlen(text)) : NULL;
}

char *text_lower(struct arena *arena, const char *text)
{
    char *lower = text_copy(arena, text);
    for (char *at = lower; at && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

char *text_clip(struct arena *arena, const char *text, size_t size_max)
{
    return text ? arena_copy(arena, text, utf8_valid_size(text, strnlen(text, size_max))) : NULL;
}

void text_store(char *out, size_t out_size, const char *text)
{
    size_t size = text ? strnlen(text, out_size - 1) : 0;
    if (size > 0)
        memmove(out, text, size);
    out[size] = '\0';
    for (size_t at = utf8_valid_size(out, size); at < size;
         at += utf8_valid_size(out + at, size - at))
        out[at] = '?';
}

struct texts text_split(struct arena *arena, const char *text, char separator)
{
    struct texts parts = {0};
    while (!text_is_empty(text)) {
        const char *end = strchrnul(text, separator);
        const char *part = copy_trimmed(arena, text, end);
        if (*part)
            LIST_ADD(arena, &parts, part);
        text = *end ? end + 1 : end;
    }
    return parts;
}

char *texts_join(struct arena *arena, const struct texts *texts, const char *separator)
{
    struct buffer joined = {.arena = arena};
    EACH(text, texts) {
        buffer_add_text(&joined, text == texts->items ? "" : separator);
        buffer_add_text(&joined, *text);
    }
    return buffer_text(&joined);
}

bool texts_contain(const struct texts *texts, const char *text)
{
    EACH(item, texts)
        if (text_equal(*item, text))
            return true;
    return false;
}

bool text_is_empty(const char *text)
{
    return !text || !*text;
}

const char *text_or(const char *text, const char *otherwise)
{
    return text_is_empty(text) ? otherwise : text;
}

bool text_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool text_equal_nocase(const char *a, const char *b)
{
    return a && b && strcasecmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return text && prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_is_plain(const char *text, const char *extra)
{
    for (const char *at = text; at && *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(extra, *at))
            return false;
    return !text_is_empty(text);
}

bool text_has_control(const char *text)
{
    for (const char *at = text; at && *at; at++)
        if (iscntrl((unsigned char)*at))
            return true;
    return false;
}

bool text_matches(const char *pattern, const char *text)
{
    if (!pattern || !text)
        return false;
    const char *after_star = NULL;
    const char *resume = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            resume = text;
        } else if (tolower((unsigned char)*pattern) == tolower((unsigned char)*text)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++resume;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

int text_index(const char *const *names, const char *text)
{
    for (int i = 0; names[i]; i++)
        if (text_equal_nocase(names[i], text))
            return i;
    return -1;
}

bool text_to_integer(const char *text, int64_t low, int64_t high, int64_t *out)
{
    if (!text || !isdigit((unsigned char)text[*text == '-']))
        return false;
    char *end = NULL;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (errno != 0 || *end || value < low || value > high)
        return false;
    *out = value;
    return true;
}

size_t utf8_valid_size(const char *bytes, size_t size)
{
    const char *invalid = (const char *)u8_check((const uint8_t *)bytes, size);
    return invalid ? (size_t)(invalid - bytes) : size;
}

size_t utf8_length(const char *text)
{
    return text ? u8_mbsnlen((const uint8_t *)text, strlen(text)) : 0;
}

size_t utf8_decode(const char *text, uint32_t *out_code_point)
{
    return (size_t)u8_mbtouc(out_code_point, (const uint8_t *)text, strnlen(text, 4));
}

bool buffer_add_utf16(struct buffer *buffer, const void *bytes, size_t size, bool is_big_endian)
{
    if (size % 2 != 0)
        return false;
    uint16_t *units = arena_copy(buffer->arena, bytes, size);
    for (size_t i = 0; i < size / 2; i++)
        units[i] = is_big_endian ? be16toh(units[i]) : le16toh(units[i]);
    size_t utf8_size = 0;
    uint8_t *utf8 = u16_to_u8(units, size / 2, NULL, &utf8_size);
    if (!utf8 && errno == ENOMEM)
        out_of_memory();
    if (!utf8)
        return false;
    buffer_add(buffer, utf8, utf8_size);
    free(utf8);
    return true;
}
