#include "lakesync/onelake/delta_log.h"

#include <inttypes.h>
#include <string.h>

#include "lakesync/base/json.h"

enum { VERSION_DIGITS = 20, FILES_KEPT_MAX = 100 };
#define VERSION_MAX ((int64_t)1 << 52)

const char *delta_commit_path(struct arena *arena, struct table_name folder, int64_t version)
{
    return text_format(arena, "%s/" DELTA_LOG_FOLDER "/%020" PRId64 ".json",
                       storage_table_path(arena, folder), version);
}

/* Checkpoints, checksums, compacted ranges and temporary files have other names. */
static bool read_version(const char *name, int64_t *out)
{
    char digits[VERSION_DIGITS + 1];
    text_store(digits, sizeof digits, name);
    return strspn(name, "0123456789") == VERSION_DIGITS &&
           text_equal(name + VERSION_DIGITS, ".json") &&
           text_to_integer(digits, 0, VERSION_MAX, out);
}

/* The listing has no promised order. */
static void note_commit(const struct entry *entry, void *context)
{
    struct delta_log *log = context;
    int64_t version = 0;
    log->has_files = true;
    if (entry->is_folder || !read_version(entry->name, &version) || version > log->newest_wanted)
        return;
    log->head = max_i64(log->head, version);
    struct commit *slot = &log->recent[version % LOG_WINDOW];
    if (version >= slot->version)
        *slot = (struct commit){version, entry->modified_at_ms};
}

bool delta_log_list(const struct onelake *onelake, struct arena *arena, struct table_name folder,
                    struct delta_log *log, struct error *err)
{
    *log = (struct delta_log){log->newest_wanted, .head = -1};
    const char *path = storage_path(arena, storage_table_path(arena, folder), DELTA_LOG_FOLDER);
    if (!storage_list(onelake, path, note_commit, log, err))
        return storage_is_absent(err) && !log->has_files;
    return log->head < 0 || delta_log_commit(log, log->head) ||
           FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "OneLake gives no time for the newest commit");
}

const struct commit *delta_log_commit(const struct delta_log *log, int64_t version)
{
    const struct commit *slot = version >= 0 ? &log->recent[version % LOG_WINDOW] : NULL;
    return slot && slot->version == version && slot->at_ms != 0 ? slot : NULL;
}

static void note_file(struct arena *arena, const cJSON *file, struct texts *paths,
                      struct actions *out)
{
    if (!file)
        return;
    out->changes_table = out->changes_table || !cJSON_IsFalse(json_get(file, "dataChange"));
    if (paths->count < FILES_KEPT_MAX && json_text(file, "path"))
        LIST_ADD(arena, paths, text_copy(arena, json_text(file, "path")));
    else
        out->has_more_files = true;
}

static bool parse_action(struct arena *arena, const char *line, size_t size, struct actions *out,
                         struct error *err)
{
    struct arena *scratch = arena_new();
    const cJSON *action = json_parse(scratch, arena_copy(scratch, line, size), size, err);
    bool parsed = cJSON_IsObject(action);
    note_file(arena, json_get(action, "add"), &out->added, out);
    note_file(arena, json_get(action, "remove"), &out->removed, out);
    out->changes_table =
        out->changes_table || json_get(action, "metaData") || json_get(action, "protocol");
    out->is_ours =
        out->is_ours || cJSON_IsTrue(json_get(json_get(action, "commitInfo"), TEST_TABLE_MARK));
    arena_free(scratch);
    return parsed;
}

/* `commit` is followed by a NUL. */
static bool parse_commit(struct arena *arena, struct bytes commit, struct actions *out,
                         struct error *err)
{
    *out = (struct actions){0};
    const char *text = (const char *)commit.data;
    bool parsed = strlen(text) == commit.size && strspn(text, " \r\n") < commit.size;
    while (parsed && *(text += strspn(text, " \r\n"))) {
        size_t size = strcspn(text, "\n");
        parsed = parse_action(arena, text, size, out, err);
        text += size;
    }
    return parsed ||
           FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "a commit in the Delta log cannot be read");
}

bool delta_read_commit(const struct onelake *onelake, struct arena *arena, struct table_name folder,
                       int64_t version, struct actions *out, struct error *err)
{
    struct arena *scratch = arena_new();
    struct bytes commit;
    bool read =
        storage_get(onelake, scratch, delta_commit_path(scratch, folder, version), &commit, err) &&
        parse_commit(arena, commit, out, err);
    arena_free(scratch);
    return read;
}

bool onelake_last_change(const struct onelake *onelake, struct arena *arena,
                         struct table_name folder, struct commit_range range, struct commit *out,
                         struct error *err)
{
    struct delta_log log = {.newest_wanted = range.to_version};
    *out = (struct commit){0};
    if (!delta_log_list(onelake, arena, folder, &log, err))
        return false;
    for (int64_t version = range.to_version; version > range.after_version; version--) {
        const struct commit *commit = delta_log_commit(&log, version);
        struct actions actions;
        if (!commit)
            return FAIL(
                err, ERROR_BAD_UPSTREAM_RESPONSE,
                "its last change is not among the newest %d commits that the log still holds",
                LOG_WINDOW);
        if (commit->at_ms < range.from_ms)
            break;
        if (!delta_read_commit(onelake, arena, folder, version, &actions, err))
            return false;
        if (actions.changes_table) {
            *out = *commit;
            break;
        }
    }
    return true;
}
