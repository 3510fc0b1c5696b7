/* The files of a table's Delta log, and which version is its newest. */
#pragma once
#include "lakesync/onelake/storage.h"

const char *delta_log_path(struct arena *arena, struct table_name folder);
const char *delta_commit_path(struct arena *arena, struct table_name folder, int64_t version);

struct delta_head {
    /* Zero without a log. If only a checkpoint is left of it, the time is that checkpoint's, which
     * is never earlier than the commit's. */
    struct commit commit;
    const char *etag; /* Of the commit's file, or NULL. */
    bool has_files;   /* Whether the log's folder holds anything at all. */
};

/* `known_version` only shortens the search in a long log, and may be wrong. */
MUST_USE bool delta_find_head(const struct onelake *onelake, struct arena *arena,
                              struct table_name folder, struct maybe_integer known_version,
                              struct delta_head *out, struct error *err);
