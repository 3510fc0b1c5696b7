#include "lakesync/onelake/log_files.h"

#include <inttypes.h>
#include <string.h>

#include "lakesync/base/json.h"

enum { VERSION_DIGITS = 20, PART_DIGITS = 10 };

static bool read_digits(const char *text, size_t count, int64_t *out)
{
    char digits[VERSION_DIGITS + 1];
    text_store(digits, count + 1, text);
    return strspn(text, "0123456789") == count &&
           text_to_integer(digits, 0, DELTA_VERSION_MAX, out);
}

/* Of a suffix such as ".checkpoint.0000000001.0000000003.parquet". */
static bool read_parts(const char *suffix, int64_t *out)
{
    int64_t part = 0;
    const char *numbers = suffix + strlen(".checkpoint.");
    return text_matches(".checkpoint.*.*.parquet", suffix) &&
           read_digits(numbers, PART_DIGITS, &part) && numbers[PART_DIGITS] == '.' &&
           read_digits(numbers + PART_DIGITS + 1, PART_DIGITS, out);
}

struct log_file log_file_parse(const char *name)
{
    struct log_file file = {.name = name, .parts = 1};
    const char *suffix =
        read_digits(name, VERSION_DIGITS, &file.version) ? name + VERSION_DIGITS : "";
    if (text_equal(suffix, ".json"))
        file.kind = LOG_FILE_COMMIT;
    else if (text_equal(suffix, ".checkpoint.parquet"))
        file.kind = LOG_FILE_CHECKPOINT;
    else if (text_starts_with(suffix, ".checkpoint.") && read_parts(suffix, &file.parts))
        file.kind = file.parts > 1 ? LOG_FILE_CHECKPOINT_PART : LOG_FILE_CHECKPOINT;
    else if (text_matches(".checkpoint.*.parquet", suffix) ||
             text_matches(".checkpoint.*.json", suffix))
        file.kind = LOG_FILE_V2_CHECKPOINT;
    else
        file.version = -1;
    return file;
}

bool log_file_is_checkpoint(const struct log_file *file)
{
    return file->kind != LOG_FILE_OTHER && file->kind != LOG_FILE_COMMIT;
}

struct log_file log_file_of_checkpoint(struct arena *arena, int64_t version, int64_t part,
                                       int64_t parts)
{
    const char *numbers =
        parts > 1 ? text_format(arena, ".%010" PRId64 ".%010" PRId64, part, parts) : "";
    return log_file_parse(
        text_format(arena, "%020" PRId64 ".checkpoint%s.parquet", version, numbers));
}

static struct log_file parse_hint(struct arena *arena, const cJSON *hint)
{
    int64_t version = 0;
    int64_t parts = 0;
    if (!json_to_integer(json_get(hint, "version"), 0, DELTA_VERSION_MAX, &version))
        return log_file_parse("");
    const char *path = text_or(json_text(json_get(hint, "v2Checkpoint"), "path"), "");
    const char *slash = strrchr(path, '/');
    struct log_file named = log_file_parse(slash ? slash + 1 : path);
    if (named.version == version && log_file_is_checkpoint(&named))
        return named;
    bool has_parts = json_to_integer(json_get(hint, "parts"), 1, INT32_MAX, &parts);
    return log_file_of_checkpoint(arena, version, 1, has_parts ? parts : 1);
}

bool log_file_read_last_checkpoint(const struct onelake *onelake, struct arena *arena,
                                   const char *log_path, struct log_file *out, struct error *err)
{
    const char *path = storage_path(arena, log_path, "_last_checkpoint");
    struct file_range range;
    *out = log_file_parse("");
    if (!storage_get_range(onelake, arena, path, 0, MIB, &range, err))
        return storage_is_refused(err);
    *out = parse_hint(arena,
                      json_parse(arena, (const char *)range.content.data, range.content.size, err));
    return true;
}
