#include "lakesync/tables/head.h"

const char *const fact_state_names[] = {"not_asked", "known", "unavailable", NULL};

static const struct field commit_fields[] = {
    FIELD("version", struct commit, version),
    FIELD("at", struct commit, at_ms),
};
const struct shape commit_shape = SHAPE(struct commit, commit_fields);

static const struct field notes_fields[] = {
    FIELD("multi_part_checkpoint", struct folder_notes, multi_part_checkpoint),
    FIELD("v2_checkpoint", struct folder_notes, v2_checkpoint),
    FIELD("conversion_error", struct folder_notes, conversion_error),
    FIELD("nested_tables", struct folder_notes, nested_tables),
    FIELD("trouble", struct folder_notes, trouble),
};
static const struct shape notes_shape = SHAPE(struct folder_notes, notes_fields);

static const struct field head_fields[] = {
    {"folder", FIELD_INLINE, offsetof(struct head, folder), &table_name_shape},
    /* Heads stored in format 1 have a "state", with other values. */
    {"fact", FIELD_ENUM, offsetof(struct head, state), .names = fact_state_names},
    {"commit", FIELD_INLINE, offsetof(struct head, commit), &commit_shape},
    FIELD("etag", struct head, etag),
    FIELD("trouble", struct head, trouble),
    FIELD("faults", struct head, faults),
    FIELD("known_version", struct head, known_version),
    {"notes", FIELD_POINTER, offsetof(struct head, notes), &notes_shape},
    FIELD("listed_at", struct head, listed_at_ms),
    FIELD("needs_listing", struct head, needs_listing),
    FIELD("changed_at", struct head, changed_at_ms),
};
const struct shape head_shape = SHAPE(struct head, head_fields);

bool head_is_same(const struct head *a, const struct head *b)
{
    bool is_same_file = a->etag || b->etag
                            ? text_equal(a->etag, b->etag)
                            : a->commit.at_ms != 0 && a->commit.at_ms == b->commit.at_ms;
    return a->commit.version == b->commit.version && is_same_file;
}

struct head head_to_keep(const struct head *head)
{
    return (struct head){head->folder,
                         head->state,
                         head->commit,
                         head->etag,
                         .notes = head->notes,
                         .listed_at_ms = head->listed_at_ms,
                         .needs_listing = head->needs_listing};
}

static const struct field search_fields[] = {
    {"fact", FIELD_ENUM, offsetof(struct log_search, state), .names = fact_state_names},
    FIELD("next_version", struct log_search, next_version),
    FIELD("after_version", struct log_search, after_version),
    FIELD("from", struct log_search, from_ms),
    FIELD("wants_schema", struct log_search, wants_schema),
    FIELD("passed_version", struct log_search, passed_version),
    FIELD("passed_etag", struct log_search, passed_etag),
    {"change", FIELD_OBJECT, offsetof(struct log_search, change), &commit_shape},
    {"schema_change", FIELD_OBJECT, offsetof(struct log_search, schema_change), &commit_shape},
    FIELD("trouble", struct log_search, trouble),
    FIELD("next_offset", struct log_search, next_offset),
    FIELD("next_etag", struct log_search, next_etag),
};
const struct shape log_search_shape = SHAPE(struct log_search, search_fields);
