#include "lakesync/onelake/commit_reader.h"

#include "lakesync/onelake/delta_log.h"

/* The first lines usually show a change. OneLake bills a read for every 4 MB. */
enum { FIRST_RANGE_SIZE = 64 * 1024, RANGE_SIZE = 4 * 1000 * 1000 };

struct commit_reader commit_reader_start(const struct onelake *onelake, struct arena *arena,
                                         struct table_name folder, int64_t version)
{
    return (struct commit_reader){onelake, arena, delta_commit_path(arena, folder, version),
                                  .parser.line.arena = arena};
}

void commit_reader_resume(struct commit_reader *reader, int64_t line_offset, const char *etag)
{
    reader->parser = (struct actions_parser){.offset = line_offset,
                                             .line_offset = line_offset,
                                             .has_action = line_offset > 0,
                                             .line.arena = reader->arena};
    reader->file.etag = etag;
}

static void parse_range(struct commit_reader *reader, const struct file_range *range)
{
    bool is_replaced = reader->parser.offset > 0 && reader->file.etag &&
                       !text_equal(reader->file.etag, range->file.etag);
    reader->file.modified_at_ms = range->file.modified_at_ms;
    reader->file.etag = text_copy(reader->arena, range->file.etag);
    if (is_replaced) {
        commit_reader_resume(reader, 0, NULL);
        return;
    }
    actions_parse(&reader->parser, range->content);
    if (range->is_last)
        actions_finish(&reader->parser);
    reader->is_done = range->is_last || reader->parser.actions.is_damaged;
}

bool commit_reader_next(struct commit_reader *reader, struct error *err)
{
    struct arena *scratch = arena_new();
    int64_t offset = reader->parser.offset;
    struct file_range range;
    bool is_read = storage_get_range(reader->onelake, scratch, reader->path, offset,
                                     offset == 0 ? FIRST_RANGE_SIZE : RANGE_SIZE, &range, err);
    if (is_read)
        parse_range(reader, &range);
    arena_free(scratch);
    return is_read;
}

bool commit_read(const struct onelake *onelake, struct arena *arena, struct table_name folder,
                 int64_t version, struct actions *out, struct error *err)
{
    struct commit_reader reader = commit_reader_start(onelake, arena, folder, version);
    while (!reader.is_done && !reader.parser.actions.has_more_files)
        if (!commit_reader_next(&reader, err))
            return false;
    *out = reader.parser.actions;
    return !out->is_damaged ||
           FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "a commit in the Delta log cannot be read");
}
