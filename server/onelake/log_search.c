/* Walking back through a table's log to its newest change. */
#include <inttypes.h>

#include "lakesync/onelake/commit_reader.h"
#include "lakesync/onelake/delta_log.h"
#include "lakesync/onelake/schema_changes.h"

enum { READS_PER_CALL = 16, COMMITS_BEFORE_SKIP = 32, COMMITS_BETWEEN_SKIPS = 1024 };

struct walk {
    const struct onelake *onelake;
    struct arena *arena;
    struct table_name folder;
    struct log_search *search;
    bool wants_schema; /* Of the next commit. */
    bool has_checked_passed;
    int reads;
    const char *harmless_line; /* A metaData action of this commit that only sets properties. */
};

static bool is_finished(const struct walk *walk)
{
    const struct log_search *search = walk->search;
    const struct commit *wanted = walk->wants_schema ? &search->schema_change : &search->change;
    return wanted->at_ms != 0 || search->next_version <= max_i64(search->after_version, -1);
}

/* On reaching the version that passed, stops wanting the schema, unless this is another log. */
static bool check_passed(struct walk *walk, struct error *err)
{
    const struct log_search *search = walk->search;
    if (is_finished(walk) || !walk->wants_schema || walk->has_checked_passed ||
        !search->passed_etag || search->next_version > search->passed_version)
        return true;
    const char *path = delta_commit_path(walk->arena, walk->folder, search->passed_version);
    struct file_properties file;
    if (!storage_get_properties(walk->onelake, walk->arena, path, &file, err))
        return false;
    walk->has_checked_passed = true;
    walk->wants_schema = !text_equal(file.etag, search->passed_etag);
    return true;
}

static void give_up(struct log_search *search, const char *trouble)
{
    search->state = FACT_UNAVAILABLE;
    search->trouble = trouble;
}

static bool check_metadata(struct walk *walk, const struct commit_reader *reader, struct error *err)
{
    const struct actions *actions = &reader->parser.actions;
    const char *line = actions->metadata_line;
    bool is_changed = true;
    if (!line || line == walk->harmless_line || actions->protocol_line ||
        reader->file.modified_at_ms < walk->search->from_ms ||
        (actions->changes_rows && !walk->wants_schema))
        return true;
    if (!schema_is_changed_by(walk->onelake, walk->folder, walk->search->next_version, line,
                              &is_changed, err))
        return false;
    walk->harmless_line = is_changed ? NULL : line;
    return true;
}

/* Brings the search up to date with what has been read of its next commit. */
static void note_progress(struct walk *walk, const struct commit_reader *reader)
{
    struct log_search *search = walk->search;
    const struct actions *actions = &reader->parser.actions;
    struct commit commit = {search->next_version, reader->file.modified_at_ms};
    if (commit.at_ms < search->from_ms) {
        search->state = FACT_KNOWN;
        return;
    }
    bool changes_schema = actions->protocol_line || actions->has_long_line ||
                          (actions->metadata_line && actions->metadata_line != walk->harmless_line);
    if ((actions->changes_rows || changes_schema) && search->change.at_ms == 0)
        search->change = commit;
    if (changes_schema && walk->wants_schema)
        search->schema_change = commit;
    if (is_finished(walk))
        search->state = FACT_KNOWN;
    else if (actions->is_damaged)
        give_up(search,
                text_format(walk->arena, "commit %" PRId64 " in the Delta log cannot be read",
                            commit.version));
    else if (reader->is_done)
        search->next_version--;
    search->next_offset = reader->is_done ? 0 : reader->parser.line_offset;
    search->next_etag = reader->is_done ? NULL : text_copy(walk->arena, reader->file.etag);
}

/* A search resumes only at the start of a line, so a call reads at least one line to its end. */
static bool read_commit(struct walk *walk, struct error *err)
{
    struct log_search *search = walk->search;
    struct arena *scratch = arena_new();
    struct commit_reader reader =
        commit_reader_start(walk->onelake, scratch, walk->folder, search->next_version);
    int64_t first_offset = search->next_offset;
    commit_reader_resume(&reader, first_offset, search->next_etag);
    walk->harmless_line = NULL;
    bool is_read = true;
    while (is_read && search->state == FACT_NOT_ASKED && !reader.is_done &&
           (walk->reads < READS_PER_CALL || search->next_offset == first_offset)) {
        walk->reads++;
        is_read = commit_reader_next(&reader, err) && check_metadata(walk, &reader, err);
        if (is_read)
            note_progress(walk, &reader);
    }
    arena_free(scratch);
    return is_read;
}

/* A long run of changes of data is not read commit by commit, if definitions can be compared. */
static bool skip_data_changes(struct walk *walk, struct error *err)
{
    struct log_search *search = walk->search;
    int64_t walked = search->change.version - search->next_version;
    if (is_finished(walk) || search->change.at_ms == 0 || search->next_offset > 0 ||
        walked % COMMITS_BETWEEN_SKIPS != COMMITS_BEFORE_SKIP || walk->reads >= READS_PER_CALL)
        return true;
    int64_t oldest = max_i64(search->after_version, -1) + 1;
    if (search->passed_etag && search->passed_version < search->next_version)
        oldest = max_i64(oldest, search->passed_version);
    return schema_skip_unchanged(walk->onelake, walk->folder, oldest, search, err);
}

static bool walk_back(struct walk *walk, struct error *err)
{
    while (walk->search->state == FACT_NOT_ASKED) {
        if (!skip_data_changes(walk, err) || !check_passed(walk, err))
            return false;
        if (is_finished(walk))
            walk->search->state = FACT_KNOWN;
        else if (walk->reads >= READS_PER_CALL)
            break;
        else if (!read_commit(walk, err))
            return false;
    }
    return true;
}

bool onelake_search_log(const struct onelake *onelake, struct arena *arena,
                        struct table_name folder, struct log_search *search, struct error *err)
{
    struct walk walk = {onelake, arena, folder, search, search->wants_schema};
    if (walk_back(&walk, err))
        return true;
    if (storage_is_absent(err))
        give_up(search, text_format(arena, "the Delta log no longer holds commit %" PRId64,
                                    search->next_version));
    else if (storage_is_refused(err))
        give_up(search, text_copy(arena, err->message));
    return search->state == FACT_UNAVAILABLE;
}
