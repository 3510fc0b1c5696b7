/* The newest action of each kind holds. So commits are read from the newest back, as far as a
 * known version or a checkpoint, unless a checksum file has both actions. */
#include "lakesync/onelake/definition_search.h"

#include <inttypes.h>

#include "lakesync/onelake/delta_log.h"

enum {
    FEW_COMMITS = 10,
    FEW_BYTES = 64 * 1024,
    COMMITS_MAX = 1000,
    COMMIT_BYTES_MAX = 1024 * 1024 * 1024,
    CHECKPOINTS_MAX = 4,
    CHECKPOINT_PARTS_MAX = 200,
};

struct search {
    struct definition_files files;
    int64_t version;
    int64_t next_version; /* Of the newest commit that has not been read. */
    struct checkpoint_actions found;
    bool is_done;
    const char *commit_trouble; /* Why the last walk stopped short. */
    const char *checkpoint_trouble;
    struct {
        LIST_OF(struct log_file); /* Up to `version`. */
    } checkpoints;
};

/* Adds what `actions` lacks from those of an older file, and tells whether it now has both. */
static bool complete(struct checkpoint_actions *actions, const struct checkpoint_actions *older)
{
    actions->metadata = actions->metadata ? actions->metadata : older->metadata;
    actions->protocol = actions->protocol ? actions->protocol : older->protocol;
    return actions->metadata && actions->protocol;
}

/* Reads the commits after `base`. The search is done if it gets there, or has both actions. */
static bool walk_to(struct search *search, int64_t base, struct error *err)
{
    struct arena *arena = search->files.arena;
    search->commit_trouble = NULL;
    if (search->version - base > COMMITS_MAX)
        search->commit_trouble = text_format(
            arena, "there is no checkpoint to read within the last %d commits", COMMITS_MAX);
    while (!search->is_done && !search->commit_trouble && search->next_version > base) {
        const char *name = text_format(arena, "%020" PRId64 ".json", search->next_version);
        struct checkpoint_actions actions;
        if (!definition_file_read(&search->files, name, &actions, err))
            return false;
        search->commit_trouble = actions.trouble;
        search->next_version -= !actions.trouble;
        search->is_done = complete(&search->found, &actions);
    }
    search->is_done = search->is_done || !search->commit_trouble;
    return true;
}

static bool walk_to_start(struct search *search, struct error *err)
{
    if (!walk_to(search, -1, err))
        return false;
    search->is_done = search->found.metadata && search->found.protocol;
    return true;
}

static bool try_checksum(struct search *search, struct error *err)
{
    const char *name = text_format(search->files.arena, "%020" PRId64 ".crc", search->version);
    struct checkpoint_actions actions;
    if (!definition_file_read(&search->files, name, &actions, err))
        return false;
    if (json_text(actions.metadata, "schemaString") && cJSON_IsObject(actions.protocol))
        search->is_done = complete(&search->found, &actions);
    return true;
}

/* Reads its parts until both actions are found. */
static bool read_checkpoint(struct search *search, struct log_file file,
                            struct checkpoint_actions *out, struct error *err)
{
    struct arena *arena = search->files.arena;
    for (int64_t part = 1; part <= min_i64(file.parts, CHECKPOINT_PARTS_MAX); part++) {
        struct checkpoint_actions actions;
        if (file.parts > 1)
            file = log_file_of_checkpoint(arena, file.version, part, file.parts);
        if (!definition_file_read(&search->files, file.name, &actions, err))
            return false;
        out->trouble = actions.trouble;
        if (complete(out, &actions) || out->trouble)
            return true;
    }
    out->trouble = text_format(arena, "no schema and protocol were found in checkpoint %" PRId64,
                               file.version);
    return true;
}

static bool try_checkpoint(struct search *search, struct log_file file, struct error *err)
{
    struct checkpoint_actions actions = {0};
    if (!read_checkpoint(search, file, &actions, err))
        return false;
    search->checkpoint_trouble = text_or(search->checkpoint_trouble, actions.trouble);
    if (actions.trouble)
        return true;
    if (!walk_to(search, file.version, err))
        return false;
    search->is_done = search->is_done && complete(&search->found, &actions);
    return true;
}

static void add_checkpoint(struct search *search, struct log_file file)
{
    if (!log_file_is_checkpoint(&file) || file.version > search->version ||
        search->version - file.version > COMMITS_MAX)
        return;
    EACH(other, &search->checkpoints)
        if (other->version == file.version && other->kind == file.kind &&
            other->parts == file.parts)
            return;
    file.name = text_copy(search->files.arena, file.name);
    LIST_ADD(search->files.arena, &search->checkpoints, file);
}

static void note_file(const struct entry *entry, void *context)
{
    add_checkpoint(context, log_file_parse(entry->name));
}

/* A long log is not listed to its end. For a version before its last checkpoint, that leaves the
 * places at which writers usually make one. */
static bool find_checkpoints(struct search *search, struct error *err)
{
    const struct definition_files *files = &search->files;
    struct log_file last;
    bool is_long = false;
    if (!storage_list_some(files->onelake, files->log_path, SHORT_LOG_FILES_MAX, note_file, search,
                           &is_long, err))
        return storage_is_refused(err);
    if (!is_long)
        return true;
    if (!log_file_read_last_checkpoint(files->onelake, files->arena, files->log_path, &last, err))
        return false;
    add_checkpoint(search, last);
    int64_t version = search->version;
    int64_t usual[] = {version / 10 * 10, version / 100 * 100, (version + 1) / 100 * 100 - 1};
    for (size_t i = 0; i < COUNT_OF(usual) && last.version > version; i++)
        add_checkpoint(search, log_file_of_checkpoint(files->arena, usual[i], 1, 1));
    return true;
}

static struct log_file take_newest_checkpoint(struct search *search)
{
    struct log_file *newest = search->checkpoints.items;
    EACH(file, &search->checkpoints)
        newest = file->version > newest->version ? file : newest;
    struct log_file taken = *newest;
    *newest = search->checkpoints.items[--search->checkpoints.count];
    return taken;
}

static bool try_checkpoints(struct search *search, struct error *err)
{
    if (!find_checkpoints(search, err))
        return false;
    for (int i = 0; i < CHECKPOINTS_MAX && !search->is_done && search->checkpoints.count > 0; i++)
        if (!try_checkpoint(search, take_newest_checkpoint(search), err))
            return false;
    return true;
}

/* Whether the known commit is a few versions back, and still the same file. */
static bool check_known(const struct definition_files *files, const struct definition_query *query,
                        bool *out, struct error *err)
{
    int64_t gap = query->version - query->known_version;
    struct file_properties file;
    if (!query->known_etag || gap < 0 || gap > FEW_COMMITS)
        return true;
    const char *path = delta_commit_path(files->arena, query->folder, query->known_version);
    if (!storage_get_properties(files->onelake, files->arena, path, &file, err))
        return storage_is_refused(err);
    *out = text_equal(file.etag, query->known_etag);
    return true;
}

/* The cheapest source comes first. A checksum is cheaper than new commits that are large. As for
 * every Delta reader, a checkpoint goes before the commits that it sums up. */
static bool try_sources(struct search *search, const struct definition_query *query,
                        struct error *err)
{
    bool is_known = false;
    search->files.bytes_left = FEW_BYTES;
    if (!check_known(&search->files, query, &is_known, err) ||
        (is_known && !walk_to(search, query->known_version, err)))
        return false;
    search->files.bytes_left = COMMIT_BYTES_MAX;
    return (search->is_done || try_checksum(search, err)) &&
           (search->is_done || !is_known || walk_to(search, query->known_version, err)) &&
           (search->is_done || search->version > 0 || walk_to_start(search, err)) &&
           (search->is_done || try_checkpoints(search, err)) &&
           (search->is_done || search->version == 0 || walk_to_start(search, err));
}

bool definition_search(const struct onelake *onelake, struct arena *arena,
                       const struct definition_query *query, struct checkpoint_actions *out,
                       struct error *err)
{
    struct search search = {
        {onelake, arena, delta_log_path(arena, query->folder)}, query->version, query->version};
    if (!try_sources(&search, query, err))
        return false;
    *out = search.found;
    if (!search.is_done)
        *out = (struct checkpoint_actions){
            .trouble = text_or(
                search.checkpoint_trouble,
                text_or(search.commit_trouble, "the Delta log lacks a schema or a protocol"))};
    return true;
}
