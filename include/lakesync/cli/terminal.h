/* Writing for a person: text that is safe to show, and what the terminal can do. */
#pragma once
#include "lakesync/base/json.h"
#include "lakesync/base/text.h"

/* A copy with each character that could steer a terminal written as \uXXXX, and each byte that is
 * not UTF-8 as '?'. Compact JSON keeps its meaning. NULL becomes "". */
const char *terminal_escape(struct arena *arena, const char *text);
/* Compact JSON, escaped in that way, with a line break at its end. */
const char *terminal_json_line(struct arena *arena, const cJSON *value);
/* Writes to standard output. If that fails, it says so on standard error. */
MUST_USE bool terminal_print_result(const char *text);

/* Whether this is a terminal that takes escape sequences. */
bool terminal_is_live(int fd);
/* The same, unless NO_COLOR is set. */
bool terminal_has_color(int fd);
