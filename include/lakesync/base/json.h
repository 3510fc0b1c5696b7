/* Strict JSON parsing, building and reading, on cJSON. A NULL value is safe to read.
 *
 * cJSON aborts when it runs out of memory, so a call that adds a member needs no check. */
#pragma once
#include <cjson/cJSON.h>

#include "lakesync/base/arena.h"
#include "lakesync/base/error.h"

enum {
    JSON_DEPTH_MAX = 32,
    JSON_VALUES_MAX = 1000 * 1000, /* A parsed value takes up to 40 times the room of its text. */
};

enum json_failure_kind {
    JSON_BAD_SYNTAX,
    JSON_BAD_ENCODING, /* Not UTF-8. */
    JSON_NOT_ACCEPTED, /* A NUL, a broken \u, a duplicate member, or over a limit. */
};

struct json_failure {
    enum json_failure_kind kind;
    size_t offset; /* The byte at which parsing stopped. */
};

/* Parses one value, which the arena then owns. `text[size]` must be NUL. Beyond bad syntax it
 * refuses invalid UTF-8, \u0000, duplicate members, trailing text and whatever passes the limits:
 * NULL, with ERROR_INVALID_JSON and the line and column, and `out_failure` says why and where. */
MUST_USE cJSON *json_parse_at(struct arena *arena, const char *text, size_t size,
                              struct json_failure *out_failure, struct error *err);
MUST_USE cJSON *json_parse(struct arena *arena, const char *text, size_t size, struct error *err);

/* A new object that the arena owns. Fill it with cJSON_Add...ToObject. */
MUST_USE cJSON *json_object(struct arena *arena);
/* Appends a new object to an array. */
cJSON *json_append_object(cJSON *array);
/* Adds a string, or null for NULL. */
void json_add_text(cJSON *object, const char *name, const char *text);
void json_add_integer(cJSON *object, const char *name, int64_t value);
/* Adds an RFC 3339 time, or null for 0. */
void json_add_time(cJSON *object, const char *name, int64_t at_ms);
/* The same values on their own, to be added to a parent. */
MUST_USE cJSON *json_of_text(const char *text);
MUST_USE cJSON *json_of_integer(int64_t value);
MUST_USE cJSON *json_of_time(int64_t at_ms);
char *json_print(struct arena *arena, const cJSON *value);

/* The member of exactly this name; NULL if it is absent or null, or `object` is no object. */
cJSON *json_get(const cJSON *object, const char *name);
/* NULL unless that member is a string. */
const char *json_text(const cJSON *object, const char *name);
/* A whole number within the bounds, given as a number or as a string of digits. */
MUST_USE bool json_to_integer(const cJSON *value, int64_t low, int64_t high, int64_t *out);
/* A boolean, given as one or as "true" or "false" in any case. */
MUST_USE bool json_to_bool(const cJSON *value, bool *out);

/* Runs the next statement for each element of an array or member of an object. */
#define JSON_EACH(item, parent) \
    for (cJSON * (item) = json_first(parent); (item); (item) = (item)->next)

cJSON *json_first(const cJSON *parent);
