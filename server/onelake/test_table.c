/* Writing a test table: a Parquet file under a new name, then a commit that only one writer can
 * win. A file that no commit names is invisible, so stopping at any point leaves a valid table. */
#include "lakesync/base/json.h"
#include "lakesync/onelake/commit_reader.h"
#include "lakesync/onelake/delta_log.h"
#include "lakesync/onelake/parquet_writer.h"

#define FILE_PREFIX "lakesync-"
#define COLUMN(name, type) \
    "{\"name\":\"" name "\",\"type\":\"" type "\",\"nullable\":false,\"metadata\":{}}"
#define SCHEMA                                                                          \
    "{\"type\":\"struct\",\"fields\":[" COLUMN("id", "integer") "," COLUMN("timestamp", \
                                                                           "timestamp") "]}"

enum { RACES_MAX = 5, MAINTENANCE_COMMITS_MAX = 50 };

struct writing {
    const struct onelake *onelake;
    struct arena *arena;
    struct table_name folder;
    const char *file_name; /* NULL until it is uploaded. */
    size_t file_size;
    int64_t version;
    struct texts live_files;
};

struct inspection {
    const char *name; /* Of the child to look at. NULL to look at all. */
    const char *objection;
};

static bool refuse(const struct writing *writing, const char *why, struct error *err)
{
    return FAIL(err, ERROR_TEST_TABLE_CONFLICT, "the test table %s was left alone, because %s",
                writing->folder.name, why);
}

static void inspect_parent(const struct entry *entry, void *context)
{
    struct inspection *inspection = context;
    if (text_equal(entry->name, DELTA_LOG_FOLDER))
        inspection->objection = "it would lie inside another table";
    else if (text_equal(entry->name, inspection->name) && entry->is_shortcut)
        inspection->objection = "it or its schema is a shortcut";
    else if (text_equal(entry->name, inspection->name) && !entry->is_folder)
        inspection->objection = "a file is in its place";
}

static void inspect_content(const struct entry *entry, void *context)
{
    struct inspection *inspection = context;
    if (entry->is_shortcut ||
        !(text_starts_with(entry->name, FILE_PREFIX) || text_equal(entry->name, DELTA_LOG_FOLDER)))
        inspection->objection = "its folder holds files that lakesync did not write";
}

static bool inspect(const struct writing *writing, const char *path, entry_visitor *visit,
                    const char *name, struct error *err)
{
    struct inspection inspection = {name};
    if (!storage_list(writing->onelake, path, visit, &inspection, err) && !storage_is_absent(err))
        return false;
    return !inspection.objection || refuse(writing, inspection.objection, err);
}

/* A write into a shortcut would reach its target. */
static bool check_place(const struct writing *writing, struct error *err)
{
    const struct table_name *folder = &writing->folder;
    return inspect(writing, TABLES_PATH, inspect_parent, text_or(folder->schema, folder->name),
                   err) &&
           (!folder->schema ||
            inspect(writing, storage_path(writing->arena, TABLES_PATH, folder->schema),
                    inspect_parent, folder->name, err));
}

/* Each of our commits replaces every file, so the way back from the head ends at our newest. Only
 * maintenance may lie in between. */
static bool find_live_files(struct writing *writing, int64_t head, struct error *err)
{
    struct texts removed = {0};
    for (int64_t version = head; version >= 0 && head - version < MAINTENANCE_COMMITS_MAX;
         version--) {
        struct actions actions;
        if (!commit_read(writing->onelake, writing->arena, writing->folder, version, &actions,
                         err)) {
            if (storage_is_absent(err))
                break;
            return false;
        }
        if (actions.has_more_files || (actions.changes_table && !actions.is_ours))
            break;
        EACH(path, &actions.added)
            if (!texts_contain(&removed, *path) && !texts_contain(&writing->live_files, *path))
                LIST_ADD(writing->arena, &writing->live_files, *path);
        EACH(path, &actions.removed)
            LIST_ADD(writing->arena, &removed, *path);
        if (actions.is_ours)
            return true;
    }
    return refuse(writing, "lakesync did not make its last change", err);
}

static bool read_table(struct writing *writing, struct error *err)
{
    struct delta_head head;
    if (!delta_find_head(writing->onelake, writing->arena, writing->folder,
                         (struct maybe_integer){0}, &head, err))
        return false;
    bool has_log = head.commit.at_ms != 0;
    writing->version = has_log ? head.commit.version + 1 : 0;
    writing->live_files = (struct texts){0};
    if (has_log)
        return find_live_files(writing, head.commit.version, err);
    if (head.has_files)
        return refuse(writing, "its log is not lakesync's", err);
    return inspect(writing, storage_table_path(writing->arena, writing->folder), inspect_content,
                   NULL, err);
}

static bool upload_rows(struct writing *writing, int64_t timestamp_us, struct error *err)
{
    struct arena *arena = writing->arena;
    struct bytes file = parquet_write(arena, TEST_TABLE_ROWS, timestamp_us);
    writing->file_name = text_format(arena, FILE_PREFIX "%s.parquet",
                                     id_new_secret(arena, writing->onelake->entropy));
    writing->file_size = file.size;
    const char *path =
        storage_path(arena, storage_table_path(arena, writing->folder), writing->file_name);
    /* Nobody else has this name, so if it exists, our own call was repeated. */
    return storage_put_if_absent(writing->onelake, arena, path, file, err) ||
           text_equal(err->cause, "BlobAlreadyExists") || text_equal(err->cause, "ConditionNotMet");
}

static cJSON *add_action(cJSON *actions, const char *kind)
{
    return cJSON_AddObjectToObject(json_append_object(actions), kind);
}

static void add_definition(const struct writing *writing, cJSON *actions, int64_t now_ms)
{
    cJSON *protocol = add_action(actions, "protocol");
    json_add_integer(protocol, "minReaderVersion", 1);
    json_add_integer(protocol, "minWriterVersion", 2);
    cJSON *table = add_action(actions, "metaData");
    json_add_text(table, "id", id_new(writing->arena, now_ms, writing->onelake->entropy));
    cJSON_AddRawToObject(table, "format", "{\"provider\":\"parquet\",\"options\":{}}");
    json_add_text(table, "schemaString", SCHEMA);
    cJSON_AddArrayToObject(table, "partitionColumns");
    cJSON_AddObjectToObject(table, "configuration");
    json_add_integer(table, "createdTime", now_ms);
}

static cJSON *add_file_action(cJSON *actions, const char *kind, const char *path,
                              const char *time_name, int64_t now_ms)
{
    cJSON *file = add_action(actions, kind);
    json_add_text(file, "path", path);
    cJSON_AddTrueToObject(file, "dataChange");
    json_add_integer(file, time_name, now_ms);
    return file;
}

static const char *make_commit(const struct writing *writing)
{
    int64_t now_ms = clock_now_ms(writing->onelake->clock);
    cJSON *actions = cJSON_AddArrayToObject(json_object(writing->arena), "actions");
    cJSON *info = add_action(actions, "commitInfo");
    json_add_integer(info, "timestamp", now_ms);
    json_add_text(info, "operation", "WRITE");
    json_add_text(cJSON_AddObjectToObject(info, "operationParameters"), "mode", "Overwrite");
    json_add_text(info, "engineInfo", "lakesync/" LAKESYNC_VERSION);
    cJSON_AddTrueToObject(info, TEST_TABLE_MARK);
    if (writing->version == 0)
        add_definition(writing, actions, now_ms);
    EACH(path, &writing->live_files)
        add_file_action(actions, "remove", *path, "deletionTimestamp", now_ms);
    cJSON *file = add_file_action(actions, "add", writing->file_name, "modificationTime", now_ms);
    cJSON_AddObjectToObject(file, "partitionValues");
    json_add_integer(file, "size", (int64_t)writing->file_size);
    json_add_text(file, "stats",
                  text_format(writing->arena, "{\"numRecords\":%d}", TEST_TABLE_ROWS));

    struct buffer lines = {.arena = writing->arena};
    JSON_EACH(action, actions)
        buffer_format(&lines, "%s\n", json_print(writing->arena, action));
    return buffer_text(&lines);
}

static bool commit(const struct writing *writing, struct error *err)
{
    const char *path = delta_commit_path(writing->arena, writing->folder, writing->version);
    const char *content = make_commit(writing);
    if (storage_put_if_absent(writing->onelake, writing->arena, path, bytes_of(content), err))
        return true;
    /* It may have landed all the same, with only the answer lost. */
    struct bytes found;
    struct error ignored;
    return (err->fault == FAULT_BUSY || err->fault == FAULT_PASSING) &&
           storage_get(writing->onelake, writing->arena, path, &found, &ignored) &&
           text_equal((const char *)found.data, content);
}

bool onelake_write_test_table(const struct onelake *onelake, struct arena *arena,
                              struct table_name folder, int64_t timestamp_us, struct error *err)
{
    struct writing writing = {onelake, arena, folder};
    if (!check_place(&writing, err))
        return false;
    for (int races = 0; races < RACES_MAX; races++) {
        if (!read_table(&writing, err) ||
            !(writing.file_name || upload_rows(&writing, timestamp_us, err)))
            return false;
        if (commit(&writing, err))
            return true;
        if (err->fault != FAULT_BUSY)
            break;
    }
    return false;
}
