#include "lakesync/tables/head.h"

#include "lakesync/base/time.h"

/* Allowed between OneLake's clock and Fabric's. */
#define SKEW_MS SECOND_MS

static const char *const state_names[] = {"unasked",  "pending",    "read",
                                          "no_table", "unreadable", NULL};

static const struct field fields[] = {
    {"folder", FIELD_INLINE, offsetof(struct head, folder), &table_name_shape},
    {"state", FIELD_ENUM, offsetof(struct head, state), .names = state_names},
    FIELD("version", struct head, commit.version),
    FIELD("at", struct head, commit.at_ms),
    FIELD("setbacks", struct head, retries),
    FIELD("trouble", struct head, trouble),
    FIELD("change_version", struct head, change.version),
    FIELD("change_at", struct head, change.at_ms),
};
const struct shape head_shape = SHAPE(struct head, fields);

const char *head_name(struct arena *arena, const struct head *head)
{
    const struct table_name *folder = &head->folder;
    return folder->schema ? text_format(arena, "%s.%s", folder->schema, folder->name)
                          : folder->name;
}

int64_t commit_consistent_before_ms(int64_t last_synced_at_ms)
{
    return last_synced_at_ms - SKEW_MS - SECOND_MS; /* A commit's time has lost its fraction. */
}

enum freshness commit_freshness(struct commit commit, int64_t last_synced_at_ms)
{
    if (last_synced_at_ms == 0)
        return FRESHNESS_UNKNOWN;
    if (commit.at_ms < commit_consistent_before_ms(last_synced_at_ms))
        return FRESHNESS_CONSISTENT;
    return commit.at_ms > last_synced_at_ms + SKEW_MS ? FRESHNESS_BEHIND : FRESHNESS_UNKNOWN;
}
