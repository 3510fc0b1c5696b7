#include "lakesync/onelake/definition_files.h"

#include <string.h>

#include "lakesync/onelake/commit_reader.h"

enum {
    CHECKSUM_SIZE_MAX = 1024 * 1024,
    PARQUET_START_SIZE = 64 * 1024,
    REPLACED_RANGE_SIZE = 4 * 1024 * 1024,
};

const cJSON *definition_parse_line(struct arena *arena, const char *line, const char *kind)
{
    struct error ignored;
    return line ? json_get(json_parse(arena, line, strlen(line), &ignored), kind) : NULL;
}

static bool read_checksum(const struct definition_files *files, const char *path,
                          struct checkpoint_actions *out, struct error *err)
{
    struct file_range range;
    if (!storage_get_range(files->onelake, files->arena, path, 0, CHECKSUM_SIZE_MAX, &range, err))
        return false;
    const cJSON *checksum =
        json_parse(files->arena, (const char *)range.content.data, range.content.size, err);
    out->metadata = json_get(checksum, "metadata");
    out->protocol = json_get(checksum, "protocol");
    return true;
}

static void take_actions(struct arena *arena, const struct actions *actions,
                         struct checkpoint_actions *out)
{
    out->metadata = definition_parse_line(arena, actions->metadata_line, "metaData");
    out->protocol = definition_parse_line(arena, actions->protocol_line, "protocol");
    if (actions->is_damaged || actions->has_long_line ||
        (actions->metadata_line && !out->metadata) || (actions->protocol_line && !out->protocol))
        out->trouble = "an action in it is damaged or too large";
}

static bool read_json(struct definition_files *files, const char *path,
                      struct checkpoint_actions *out, struct error *err)
{
    struct arena *scratch = arena_new();
    struct commit_reader reader = {files->onelake, scratch, path, .parser.line.arena = scratch};
    const struct actions *actions = &reader.parser.actions;
    bool is_read = true;
    bool is_done = false;
    while (is_read && !is_done && files->bytes_left > 0) {
        int64_t offset = reader.parser.offset;
        is_read = commit_reader_next(&reader, err);
        bool is_replaced = reader.parser.offset < offset; /* The range was then read in vain. */
        files->bytes_left -= is_replaced ? REPLACED_RANGE_SIZE : reader.parser.offset - offset;
        is_done = reader.is_done || (actions->metadata_line && actions->protocol_line);
    }
    if (is_done)
        take_actions(files->arena, actions, out);
    else
        out->trouble = "the commits are too large to search";
    arena_free(scratch);
    return is_read;
}

struct parquet_file {
    const struct onelake *onelake;
    const char *path;
    struct file_range start; /* All there is of most checkpoints. */
};

static bool read_parquet_range(void *self, struct arena *arena, int64_t offset, int64_t size,
                               struct bytes *out, struct error *err)
{
    const struct parquet_file *file = self;
    const struct file_range *start = &file->start;
    struct file_range range;
    if (offset + size <= (int64_t)start->content.size) {
        *out = (struct bytes){start->content.data + offset, (size_t)size};
        return true;
    }
    if (!storage_get_range(file->onelake, arena, file->path, offset, size, &range, err))
        return false;
    *out = (struct bytes){range.content.data, (size_t)size};
    if ((int64_t)range.content.size >= size && range.file_size == start->file_size &&
        (!start->file.etag || text_equal(range.file.etag, start->file.etag)))
        return true;
    error_format(err, ERROR_BAD_UPSTREAM_RESPONSE, "a checkpoint changed while it was read");
    err->fault = FAULT_PASSING;
    return false;
}

static bool read_parquet(const struct definition_files *files, const char *path,
                         struct checkpoint_actions *out, struct error *err)
{
    struct parquet_file file = {files->onelake, path};
    if (!storage_get_range(files->onelake, files->arena, path, 0, PARQUET_START_SIZE, &file.start,
                           err))
        return false;
    struct byte_source source = {file.start.file_size, read_parquet_range, &file};
    return checkpoint_read(files->arena, &source, out, err);
}

bool definition_file_read(struct definition_files *files, const char *name,
                          struct checkpoint_actions *out, struct error *err)
{
    const char *path = storage_path(files->arena, files->log_path, name);
    *out = (struct checkpoint_actions){0};
    bool is_read = text_matches("*.crc", name)    ? read_checksum(files, path, out, err)
                   : text_matches("*.json", name) ? read_json(files, path, out, err)
                                                  : read_parquet(files, path, out, err);
    if (!is_read && (!storage_is_refused(err) || storage_item_is_gone(err)))
        return false;
    if (!is_read)
        out->trouble = storage_is_absent(err) ? "it is no longer there" : err->message;
    if (out->trouble)
        *out = (struct checkpoint_actions){
            .trouble = text_format(files->arena, "%s cannot be read: %s", name, out->trouble)};
    return true;
}
