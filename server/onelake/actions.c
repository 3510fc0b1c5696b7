/* A commit is one JSON object a line, and a line can be of any size. Only an action's kind and its
 * direct members matter, so each line is cut down to those before it is parsed. */
#include "lakesync/onelake/actions.h"

#include <string.h>

#include "lakesync/base/json.h"

enum {
    DEPTH_KEPT = 2,
    STRING_SIZE_MAX = 512,
    LINE_SIZE_MAX = 64 * 1024,
    WHOLE_LINE_SIZE_MAX = 4 * 1024 * 1024,
    FILES_KEPT_MAX = 100,
};

static void note_file(struct arena *arena, const cJSON *file, struct texts *paths,
                      struct actions *out)
{
    if (!file)
        return;
    if (!cJSON_IsFalse(json_get(file, "dataChange")))
        out->changes_table = out->changes_rows = true;
    if (paths->count < FILES_KEPT_MAX && !text_is_empty(json_text(file, "path")))
        LIST_ADD(arena, paths, text_copy(arena, json_text(file, "path")));
    else
        out->has_more_files = true;
}

static void note_definition(const struct buffer *whole, const char **out_line, struct actions *out)
{
    out->changes_table = out->changes_schema = true;
    /* A commit may set each only once, and memory stays bounded if it does not. */
    bool is_kept = whole->size > 0 && whole->size < WHOLE_LINE_SIZE_MAX && !*out_line;
    *out_line = is_kept ? arena_copy(whole->arena, whole->data, whole->size) : "";
}

static void parse_action(const struct buffer *line, const struct buffer *whole, struct actions *out)
{
    struct arena *scratch = arena_new();
    struct error ignored;
    const cJSON *action =
        json_parse(scratch, arena_copy(scratch, line->data, line->size), line->size, &ignored);
    out->is_damaged = !cJSON_IsObject(action);
    note_file(line->arena, json_get(action, "add"), &out->added, out);
    note_file(line->arena, json_get(action, "remove"), &out->removed, out);
    if (json_get(action, "metaData"))
        note_definition(whole, &out->metadata_line, out);
    if (json_get(action, "protocol"))
        note_definition(whole, &out->protocol_line, out);
    if (cJSON_IsTrue(json_get(json_get(action, "commitInfo"), TEST_TABLE_MARK)))
        out->is_ours = true;
    arena_free(scratch);
}

static void end_line(struct actions_parser *parser)
{
    struct actions *actions = &parser->actions;
    if (parser->line.size >= LINE_SIZE_MAX) /* It cannot be shown to be harmless. */
        actions->changes_table = actions->changes_schema = actions->has_more_files =
            actions->has_long_line = true;
    else if (parser->line.size > 0)
        parse_action(&parser->line, &parser->whole_line, actions);
    parser->has_action = parser->has_action || parser->line.size > 0;
    parser->line_offset = parser->offset;
    parser->line.size = parser->whole_line.size = 0;
    parser->depth = 0;
    parser->is_in_string = parser->is_escaped = false;
}

static void keep(struct actions_parser *parser, char byte)
{
    if (parser->depth <= DEPTH_KEPT && parser->line.size < LINE_SIZE_MAX)
        buffer_add(&parser->line, &byte, 1);
}

/* A long string is kept as an empty one. */
static void read_in_string(struct actions_parser *parser, char byte)
{
    parser->is_in_string = parser->is_escaped || byte != '"';
    parser->is_escaped = !parser->is_escaped && byte == '\\';
    if (!parser->is_in_string || ++parser->string_size <= STRING_SIZE_MAX)
        keep(parser, byte);
    else
        parser->line.size = parser->string_start;
}

/* A deeper object or array is kept as an empty one. */
static void read_outside_string(struct actions_parser *parser, char byte)
{
    if (byte == ' ' || byte == '\t' || byte == '\r')
        return;
    parser->depth -= byte == '}' || byte == ']';
    keep(parser, byte);
    parser->depth += byte == '{' || byte == '[';
    parser->is_in_string = byte == '"';
    parser->string_start = parser->line.size;
    parser->string_size = 0;
}

static void keep_whole(struct actions_parser *parser, const unsigned char *part, size_t size)
{
    const char *start = parser->line.size > 0 ? parser->line.data : "";
    struct buffer *whole = &parser->whole_line;
    whole->arena = parser->line.arena;
    if (parser->line.size >= strlen("{\"remove\":{") &&
        (text_starts_with(start, "{\"add\":{") || text_starts_with(start, "{\"remove\":{")))
        whole->size = 0;
    else if (size > 0 && whole->size < WHOLE_LINE_SIZE_MAX)
        buffer_add(whole, part, size);
}

void actions_parse(struct actions_parser *parser, struct bytes piece)
{
    size_t line_start = 0;
    for (size_t i = 0; i < piece.size && !parser->actions.is_damaged; i++) {
        char byte = (char)piece.data[i];
        parser->offset++;
        if (byte == '\n') {
            keep_whole(parser, piece.data + line_start, i - line_start);
            end_line(parser);
            line_start = i + 1;
        } else if (parser->is_in_string) {
            read_in_string(parser, byte);
        } else {
            read_outside_string(parser, byte);
        }
    }
    if (line_start < piece.size)
        keep_whole(parser, piece.data + line_start, piece.size - line_start);
}

void actions_finish(struct actions_parser *parser)
{
    if (!parser->actions.is_damaged)
        end_line(parser);
    parser->actions.is_damaged = parser->actions.is_damaged || !parser->has_action;
}
