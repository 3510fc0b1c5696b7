#include "lakesync/base/json.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "lakesync/base/text.h"
#include "lakesync/base/time.h"

/* When an allocation fails, cJSON leaves the member out and still prints valid JSON. This runs
 * before main, so that no program can forget it. */
__attribute__((constructor)) static void use_aborting_allocator(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){.malloc_fn = must_malloc, .free_fn = free});
}

static void release_value(void *value)
{
    cJSON_Delete(value);
}

/* Moves `at` to the closing quote, or to an escape at which cJSON would cut the string short. */
static const char *scan_string(const char *text, size_t size, size_t *at)
{
    for (++*at; *at < size && text[*at] != '"'; ++*at) {
        if (text[*at] != '\\')
            continue;
        const char *escape = text + *at;
        if (text_starts_with(escape, "\\u0000"))
            return "\\u0000 in a string";
        for (int i = 2; escape[1] == 'u' && i < 6; i++)
            if (!escape[i] || !strchr("0123456789abcdefABCDEF", escape[i]))
                return "a \\u without four hex digits";
        ++*at;
    }
    return NULL;
}

/* Finds an escape that cJSON would misread, or the place where a limit is passed. NULL if none. */
static const char *scan(const char *text, size_t size, size_t *at)
{
    int depth = 0;
    int values = 0;
    for (*at = 0; *at < size; ++*at) {
        char c = text[*at];
        const char *problem = c == '"' ? scan_string(text, size, at) : NULL;
        if (problem)
            return problem;
        bool opens = c == '[' || c == '{';
        depth += opens - (c == ']' || c == '}');
        values += opens || c == ',';
        if (depth > JSON_DEPTH_MAX)
            return "nesting deeper than 32";
        if (values > JSON_VALUES_MAX)
            return "more than a million values";
    }
    return NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *find_duplicate(struct arena *arena, const cJSON *value, struct texts *names)
{
    names->count = 0;
    JSON_EACH(member, value)
        if (member->string)
            LIST_ADD(arena, names, member->string);
    if (names->count > 1)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
    for (size_t i = 1; i < names->count; i++)
        if (text_equal(names->items[i - 1], names->items[i]))
            return names->items[i];
    JSON_EACH(child, value) {
        const char *duplicate = child->child ? find_duplicate(arena, child, names) : NULL;
        if (duplicate)
            return duplicate;
    }
    return NULL;
}

static void report_at(struct arena *arena, const char *text, size_t at, const char *problem,
                      struct error *err)
{
    size_t line = 1;
    size_t line_start = 0;
    for (size_t i = 0; i < at; i++) {
        if (text[i] == '\n') {
            line++;
            line_start = i + 1;
        }
    }
    size_t column = 1 + utf8_length(arena_copy(arena, text + line_start, at - line_start));
    error_format(err, ERROR_INVALID_JSON, "%s at line %zu, column %zu", problem, line, column);
}

/* Returns NULL and sets `out_value`, or returns the problem in words and sets `out_failure`. */
static const char *parse(const char *text, size_t size, cJSON **out_value,
                         struct json_failure *out_failure)
{
    size_t at = utf8_valid_size(text, strnlen(text, size));
    if (at < size) {
        *out_failure = (struct json_failure){text[at] ? JSON_BAD_ENCODING : JSON_NOT_ACCEPTED, at};
        return text[at] ? "bytes that are not UTF-8" : "a NUL byte";
    }
    const char *problem = scan(text, size, &at);
    *out_failure = (struct json_failure){JSON_NOT_ACCEPTED, at};
    if (problem)
        return problem;
    const char *end = text;
    *out_value = cJSON_ParseWithLengthOpts(text, size + 1, &end, true);
    if (*out_value)
        return NULL;
    *out_failure = (struct json_failure){JSON_BAD_SYNTAX, (size_t)(end - text)};
    return out_failure->offset >= size ? "unexpected end" : "unexpected text";
}

cJSON *json_parse_at(struct arena *arena, const char *text, size_t size,
                     struct json_failure *out_failure, struct error *err)
{
    assert(text[size] == '\0');
    cJSON *value = NULL;
    const char *problem = parse(text, size, &value, out_failure);
    if (problem) {
        report_at(arena, text, out_failure->offset, problem, err);
        return NULL;
    }
    arena_defer(arena, release_value, value);
    const char *duplicate = find_duplicate(arena, value, &(struct texts){0});
    if (duplicate) {
        *out_failure = (struct json_failure){JSON_NOT_ACCEPTED, size};
        error_format(err, ERROR_INVALID_JSON, "the member \"%.64s\" appears twice", duplicate);
        return NULL;
    }
    return value;
}

cJSON *json_parse(struct arena *arena, const char *text, size_t size, struct error *err)
{
    return json_parse_at(arena, text, size, &(struct json_failure){0}, err);
}

cJSON *json_object(struct arena *arena)
{
    cJSON *object = cJSON_CreateObject();
    arena_defer(arena, release_value, object);
    return object;
}

cJSON *json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

cJSON *json_of_text(const char *text)
{
    return text ? cJSON_CreateString(text) : cJSON_CreateNull();
}

cJSON *json_of_integer(int64_t value)
{
    /* As digits: cJSON would print a large number with an exponent, or as another number. */
    char digits[24];
    char *at = digits + sizeof digits;
    *--at = '\0';
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        *--at = (char)('0' + rest % 10);
    } while ((rest /= 10) > 0);
    if (value < 0)
        *--at = '-';
    return cJSON_CreateRaw(at);
}

cJSON *json_of_time(int64_t at_ms)
{
    return json_of_text(at_ms != 0 ? time_format(at_ms).text : NULL);
}

void json_add_text(cJSON *object, const char *name, const char *text)
{
    cJSON_AddItemToObject(object, name, json_of_text(text));
}

void json_add_integer(cJSON *object, const char *name, int64_t value)
{
    cJSON_AddItemToObject(object, name, json_of_integer(value));
}

void json_add_time(cJSON *object, const char *name, int64_t at_ms)
{
    cJSON_AddItemToObject(object, name, json_of_time(at_ms));
}

char *json_print(struct arena *arena, const cJSON *value)
{
    char *text = cJSON_PrintBuffered(value, 1024, false);
    if (!text)
        abort();
    arena_defer(arena, cJSON_free, text);
    return text;
}

cJSON *json_first(const cJSON *parent)
{
    return parent ? parent->child : NULL;
}

cJSON *json_get(const cJSON *object, const char *name)
{
    cJSON *member = cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
    return cJSON_IsNull(member) ? NULL : member;
}

const char *json_text(const cJSON *object, const char *name)
{
    return cJSON_GetStringValue(json_get(object, name));
}

bool json_to_integer(const cJSON *value, int64_t low, int64_t high, int64_t *out)
{
    const double exact_max = 9007199254740991.0;
    if (cJSON_IsString(value) || cJSON_IsRaw(value))
        return text_to_integer(value->valuestring, low, high, out);
    if (!cJSON_IsNumber(value) || value->valuedouble > exact_max || value->valuedouble < -exact_max)
        return false;
    int64_t whole = (int64_t)value->valuedouble;
    if ((double)whole != value->valuedouble || whole < low || whole > high)
        return false;
    *out = whole;
    return true;
}

bool json_to_bool(const cJSON *value, bool *out)
{
    const char *text = cJSON_GetStringValue(value);
    bool is_true = cJSON_IsTrue(value) || text_equal_nocase(text, "true");
    if (!is_true && !cJSON_IsFalse(value) && !text_equal_nocase(text, "false"))
        return false;
    *out = is_true;
    return true;
}
