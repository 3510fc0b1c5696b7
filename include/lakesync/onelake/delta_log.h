/* The files of a table's Delta log, and which version is its newest. */
#pragma once
#include "lakesync/onelake/log_files.h"

const char *delta_log_path(struct arena *arena, struct table_name folder);
const char *delta_commit_path(struct arena *arena, struct table_name folder, int64_t version);
/* Succeeds if the folder has a Delta log. If it has none, storage_is_absent() holds. */
MUST_USE bool delta_log_probe(const struct onelake *onelake, struct arena *arena,
                              struct table_name folder, struct error *err);

struct delta_head {
    /* Zero without a log. If only a checkpoint is left of it, the time and the ETag are that
     * checkpoint's. Its time is never earlier than the commit's. */
    struct commit commit;
    const char *etag; /* NULL if OneLake gives none. */
    bool has_files;   /* Whether the log's folder holds anything at all. */
    bool has_conversion_log;
    const char *multi_part_checkpoint; /* These two are as in struct folder_notes. */
    const char *v2_checkpoint;
    bool is_checkpoint;   /* Only that is left of it. */
    int64_t oldest_at_ms; /* Of the oldest commit that was seen. */
    int64_t next_at_ms;   /* Of the commit after `known_version`, if it was seen. */
};

/* `known_version` only shortens the search in a long log, and may be wrong. */
MUST_USE bool delta_find_head(const struct onelake *onelake, struct arena *arena,
                              struct table_name folder, struct maybe_integer known_version,
                              struct delta_head *out, struct error *err);

/* Two probes: whether the head's commit is still the same file, and has no successor. */
MUST_USE bool delta_probe_head(const struct onelake *onelake, struct arena *arena,
                               const struct head *head, bool *out_is_head, struct error *err);
