/* CSV as in RFC 4180, with either line ending. */
#pragma once
#include "lakesync/base/text.h"

/* Reads a record of exactly `count` fields, and moves `*text` past it. */
MUST_USE bool csv_read_record(struct arena *arena, const char **text, const char **out_fields,
                              size_t count);

/* Moves `*text` past blank lines. False if no record is left. */
MUST_USE bool csv_find_record(const char **text);
