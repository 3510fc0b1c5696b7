#include "lakesync/onelake/schema_changes.h"

#include "lakesync/onelake/definition_search.h"
#include "lakesync/onelake/delta_log.h"
#include "lakesync/onelake/metadata.h"

bool schema_is_changed_by(const struct onelake *onelake, struct table_name folder, int64_t version,
                          const char *metadata_line, bool *out, struct error *err)
{
    struct arena *scratch = arena_new();
    const cJSON *after = definition_parse_line(scratch, metadata_line, "metaData");
    struct definition_query query = {folder, version - 1};
    struct checkpoint_actions before = {0};
    bool is_read = version == 0 || !json_text(after, "schemaString") ||
                   definition_search(onelake, scratch, &query, &before, err);
    *out = !metadata_has_same_schema(before.metadata, after);
    arena_free(scratch);
    return is_read;
}

struct bisection {
    const struct onelake *onelake;
    struct table_name folder;
    int64_t from_ms;
    struct checkpoint_actions newest;
};

typedef bool version_test(const struct bisection *self, struct arena *arena, int64_t version,
                          bool *out, struct error *err);

static bool is_recent(const struct bisection *self, struct arena *arena, int64_t version, bool *out,
                      struct error *err)
{
    const char *path = delta_commit_path(arena, self->folder, version);
    struct file_properties file;
    if (!storage_get_properties(self->onelake, arena, path, &file, err))
        return false;
    *out = file.modified_at_ms != 0 && file.modified_at_ms >= self->from_ms;
    return true;
}

static bool has_same_definition(const struct bisection *self, struct arena *arena, int64_t version,
                                bool *out, struct error *err)
{
    struct definition_query query = {self->folder, version};
    struct checkpoint_actions actions;
    if (!definition_search(self->onelake, arena, &query, &actions, err))
        return false;
    *out = metadata_has_same_schema(actions.metadata, self->newest.metadata) &&
           metadata_has_same_features(actions.protocol, self->newest.protocol);
    return true;
}

/* Lowers `*version` to the oldest from `oldest` on that passes. `oldest` itself is tried first. */
static bool bisect(const struct bisection *self, version_test *test, int64_t oldest,
                   int64_t *version, struct error *err)
{
    for (int64_t next = oldest; oldest < *version; next = oldest + (*version - oldest) / 2) {
        struct arena *scratch = arena_new();
        bool passes = false;
        bool is_read = test(self, scratch, next, &passes, err);
        arena_free(scratch);
        if (!is_read)
            return false;
        if (passes)
            *version = next;
        else
            oldest = next + 1;
    }
    return true;
}

bool schema_skip_unchanged(const struct onelake *onelake, struct table_name folder, int64_t oldest,
                           struct log_search *search, struct error *err)
{
    struct arena *scratch = arena_new();
    struct bisection self = {onelake, folder, search->from_ms};
    struct definition_query query = {folder, search->change.version};
    int64_t recent = search->next_version;
    int64_t same = search->next_version;
    bool is_read =
        definition_search(onelake, scratch, &query, &self.newest, err) &&
        (self.newest.trouble || (bisect(&self, is_recent, oldest, &recent, err) &&
                                 bisect(&self, has_same_definition, recent, &same, err)));
    if (is_read)
        search->next_version = same;
    arena_free(scratch);
    return is_read;
}
