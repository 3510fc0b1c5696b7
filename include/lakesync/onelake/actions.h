/* What a Delta commit does, parsed piece by piece in constant memory. */
#pragma once
#include "lakesync/base/encoding.h"
#include "lakesync/base/text.h"

#define TEST_TABLE_MARK "lakesyncTestTable"

struct actions {
    bool changes_table;  /* Its rows, schema or protocol, whatever the operation calls itself. */
    bool changes_schema; /* It sets the table's metadata or protocol. */
    bool changes_rows;
    bool has_long_line; /* What it does is not known, so it counts as every kind of change. */
    bool is_ours;       /* It wrote a lakesync test table. */
    bool is_damaged;    /* It is empty, or a line is no JSON object. Nothing further is parsed. */
    struct texts added; /* These two only while they are few. */
    struct texts removed;
    bool has_more_files;
    const char *metadata_line; /* These two are whole, but empty if they are too long to keep. */
    const char *protocol_line;
};

/* Start with {.line.arena = arena}, and `offset` and `line_offset` at the start of a line. */
struct actions_parser {
    struct actions actions; /* Of the lines that have ended. */
    int64_t offset;         /* In the commit, of the next byte. */
    int64_t line_offset;    /* Of the line that has not ended yet. */
    bool has_action;

    struct buffer line; /* That line, without what is nested deeply and without long strings. */
    struct buffer whole_line; /* All of it, unless it is about a data file. */
    int64_t depth;
    bool is_in_string;
    bool is_escaped;
    size_t string_start; /* In `line`. */
    size_t string_size;
};

void actions_parse(struct actions_parser *parser, struct bytes piece);
/* Call it after the commit's last piece. */
void actions_finish(struct actions_parser *parser);
