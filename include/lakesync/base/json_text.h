/* Writing JSON, and taking it apart, as text. A tree takes ten times the memory of its text. */
#pragma once
#include "lakesync/base/text.h"

/* Each adds a comma first if one is due. NULL text and the time 0 are written as null. */
void json_write_name(struct buffer *out, const char *name);
void json_write_text(struct buffer *out, const char *text);
void json_write_integer(struct buffer *out, int64_t value);
void json_write_time(struct buffer *out, int64_t at_ms);
/* For a literal, or an opening bracket. */
void json_write_raw(struct buffer *out, const char *json);

/* A value, or a member with its name, within JSON that has no white space. */
struct json_span {
    const char *start;
    size_t size;
};

struct json_spans {
    LIST_OF(struct json_span);
};

void json_write_span(struct buffer *out, struct json_span span);
/* The members of an object or the elements of an array. None for anything else, or if brackets or
 * quotes are left open. Nothing more is checked. */
struct json_spans json_split(struct arena *arena, struct json_span parent);
/* The value of the member with this name. Its size is 0 if there is none. */
struct json_span json_span_get(const struct json_spans *members, const char *name);
bool json_span_is(struct json_span span, const char *json);
