/* A short log is listed. In a long one, versions are consecutive, so the head is found by asking
 * for single commits, upward from the newest that is known to exist. Only if that leaves a
 * doubt is all of it listed. */
#include "lakesync/onelake/delta_log.h"

#include <inttypes.h>

enum { CHECKPOINT_INTERVAL_MAX = 100 }; /* Writers make a checkpoint every 10 or 100 commits. */

struct version_file {
    int64_t version; /* -1 for none. */
    struct file_properties file;
};

/* What has been seen of one log. */
struct log {
    const struct onelake *onelake;
    struct arena *arena;
    struct table_name folder;
    struct maybe_integer known_version;
    int64_t oldest_at_ms; /* These two are as in struct delta_head. */
    int64_t next_at_ms;
    bool has_files;
    bool has_conversion_log;
    struct version_file commit;     /* The newest. */
    struct version_file checkpoint; /* The newest that was listed. */
    int64_t last_checkpoint;        /* The version that _last_checkpoint names, or -1. */
    struct log_file multi_part;     /* The newest of its kind. */
    struct log_file v2;
    char listed_etag[128]; /* Holds the commit's, as a listing's entries do not last. */
    char checkpoint_etag[128];
};

const char *delta_log_path(struct arena *arena, struct table_name folder)
{
    return storage_path(arena, storage_table_path(arena, folder), DELTA_LOG_FOLDER);
}

const char *delta_commit_path(struct arena *arena, struct table_name folder, int64_t version)
{
    return text_format(arena, "%s/%020" PRId64 ".json", delta_log_path(arena, folder), version);
}

static void ignore_entry(const struct entry *entry, void *context)
{
    (void)entry;
    (void)context;
}

bool delta_log_probe(const struct onelake *onelake, struct arena *arena, struct table_name folder,
                     struct error *err)
{
    bool has_more = false;
    return storage_list_some(onelake, delta_log_path(arena, folder), 1, ignore_entry, NULL,
                             &has_more, err);
}

static void note_checkpoint_kind(struct log *log, struct log_file file)
{
    struct log_file *newest = file.kind == LOG_FILE_CHECKPOINT_PART ? &log->multi_part
                              : file.kind == LOG_FILE_V2_CHECKPOINT ? &log->v2
                                                                    : NULL;
    if (newest && (!newest->name || file.version > newest->version)) {
        *newest = file;
        newest->name = text_copy(log->arena, file.name);
    }
}

static void note_commit(struct log *log, int64_t version, int64_t at_ms)
{
    if (at_ms != 0 && (log->oldest_at_ms == 0 || at_ms < log->oldest_at_ms))
        log->oldest_at_ms = at_ms;
    if (log->known_version.known && version - 1 == log->known_version.value)
        log->next_at_ms = at_ms;
}

static void note_file(const struct entry *entry, void *context)
{
    struct log *log = context;
    struct log_file file = log_file_parse(entry->is_folder ? "" : entry->name);
    log->has_files = true;
    log->has_conversion_log = log->has_conversion_log || text_equal(file.name, CONVERSION_LOG_FILE);
    note_checkpoint_kind(log, file);
    bool is_commit = file.kind == LOG_FILE_COMMIT;
    if (is_commit)
        note_commit(log, file.version, entry->modified_at_ms);
    struct version_file *newest = is_commit ? &log->commit : &log->checkpoint;
    char *etag = is_commit ? log->listed_etag : log->checkpoint_etag;
    if (file.version <= newest->version)
        return;
    text_store(etag, sizeof log->listed_etag, entry->etag);
    *newest = (struct version_file){file.version, {entry->modified_at_ms, text_or(etag, NULL)}};
}

static bool list_log(struct log *log, int64_t files_max, bool *out_has_more, struct error *err)
{
    log->commit = log->checkpoint = (struct version_file){-1};
    log->has_files = false;
    return storage_list_some(log->onelake, delta_log_path(log->arena, log->folder), files_max,
                             note_file, log, out_has_more, err) ||
           (storage_is_absent(err) && !log->has_files);
}

static bool read_last_checkpoint(struct log *log, struct error *err)
{
    struct log_file file;
    if (!log_file_read_last_checkpoint(log->onelake, log->arena,
                                       delta_log_path(log->arena, log->folder), &file, err))
        return false;
    log->last_checkpoint = file.version;
    note_checkpoint_kind(log, file);
    return true;
}

/* Makes this version the newest commit seen, if it is newer and exists. */
static bool try_version(struct log *log, int64_t version, struct error *err)
{
    struct version_file found = {version};
    if (version <= log->commit.version || version > DELTA_VERSION_MAX)
        return true;
    const char *path = delta_commit_path(log->arena, log->folder, version);
    if (!storage_get_properties(log->onelake, log->arena, path, &found.file, err))
        return false;
    note_commit(log, version, found.file.modified_at_ms);
    if (found.file.modified_at_ms != 0)
        log->commit = found;
    return true;
}

/* Finds a commit whose successor is absent: in doubling steps, and then by bisection. */
static bool search_upward(struct log *log, struct error *err)
{
    int64_t absent = log->commit.version;
    for (int64_t step = 1; absent == log->commit.version; step *= 2) {
        absent += step;
        if (!try_version(log, absent, err))
            return false;
    }
    while (absent - log->commit.version > 1) {
        int64_t middle = log->commit.version + (absent - log->commit.version) / 2;
        if (!try_version(log, middle, err))
            return false;
        if (log->commit.version != middle)
            absent = middle;
    }
    return true;
}

/* An interrupted clean-up can leave old commits before a gap, and the last of those is no head.
 * Clean-up removes only commits that have expired and that lie before the last checkpoint. */
static bool may_precede_gap(const struct log *log)
{
    int64_t version = log->commit.version;
    int64_t checkpoint = max_i64(log->checkpoint.version, log->last_checkpoint);
    if (version < 0 || checkpoint > version)
        return true;
    bool is_recent =
        log->commit.file.modified_at_ms > clock_now_ms(log->onelake->clock) - HEAD_PROBED_MAX_MS;
    bool follows_last_checkpoint =
        log->last_checkpoint >= 0 && version - log->last_checkpoint <= CHECKPOINT_INTERVAL_MAX;
    return !is_recent && !follows_last_checkpoint;
}

/* Its name sorts after every commit, so the start of a long listing does not show it. */
static bool find_conversion_log(struct log *log, struct error *err)
{
    const char *path =
        storage_path(log->arena, delta_log_path(log->arena, log->folder), CONVERSION_LOG_FILE);
    struct file_properties file;
    if (!storage_get_properties(log->onelake, log->arena, path, &file, err))
        return false;
    log->has_conversion_log = file.modified_at_ms != 0;
    return true;
}

/* The search may have started beyond it. */
static bool find_next_commit(struct log *log, struct error *err)
{
    if (!log->known_version.known || log->next_at_ms != 0 ||
        log->known_version.value >= log->commit.version)
        return true;
    int64_t version = log->known_version.value + 1;
    struct file_properties file;
    if (!storage_get_properties(log->onelake, log->arena,
                                delta_commit_path(log->arena, log->folder, version), &file, err))
        return false;
    note_commit(log, version, file.modified_at_ms);
    return true;
}

static bool search_long_log(struct log *log, struct error *err)
{
    struct maybe_integer known_version = log->known_version;
    bool has_more = false;
    return read_last_checkpoint(log, err) && try_version(log, log->last_checkpoint, err) &&
           (!known_version.known || try_version(log, known_version.value, err)) &&
           search_upward(log, err) && find_next_commit(log, err) && find_conversion_log(log, err) &&
           (!may_precede_gap(log) || list_log(log, INT64_MAX, &has_more, err));
}

bool delta_find_head(const struct onelake *onelake, struct arena *arena, struct table_name folder,
                     struct maybe_integer known_version, struct delta_head *out, struct error *err)
{
    struct log log = {onelake, arena, folder, known_version};
    bool is_long = false;
    if (!list_log(&log, SHORT_LOG_FILES_MAX, &is_long, err) ||
        (is_long && !search_long_log(&log, err)))
        return false;
    struct version_file head =
        log.checkpoint.version > log.commit.version ? log.checkpoint : log.commit;
    bool is_multi_part =
        log.multi_part.version >= max_i64(log.checkpoint.version, log.last_checkpoint);
    *out = (struct delta_head){.has_files = log.has_files,
                               .has_conversion_log = log.has_conversion_log,
                               .multi_part_checkpoint = is_multi_part ? log.multi_part.name : NULL,
                               .v2_checkpoint = log.v2.name,
                               .is_checkpoint = log.checkpoint.version > log.commit.version,
                               .oldest_at_ms = log.oldest_at_ms,
                               .next_at_ms = log.next_at_ms};
    if (head.version < 0)
        return true;
    out->commit = (struct commit){head.version, head.file.modified_at_ms};
    out->etag = text_copy(arena, head.file.etag);
    return out->commit.at_ms != 0 ||
           FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "OneLake gives no time for the newest commit");
}

bool delta_probe_head(const struct onelake *onelake, struct arena *arena, const struct head *head,
                      bool *out_is_head, struct error *err)
{
    int64_t version = head->commit.version;
    struct file_properties next;
    struct file_properties own = {0};
    if (!storage_get_properties(onelake, arena, delta_commit_path(arena, head->folder, version + 1),
                                &next, err) ||
        (next.modified_at_ms == 0 &&
         !storage_get_properties(onelake, arena, delta_commit_path(arena, head->folder, version),
                                 &own, err)))
        return false;
    *out_is_head = text_equal(own.etag, head->etag);
    return true;
}
