/* Reading a table's Delta log, for the files beside this one. */
#pragma once
#include "lakesync/onelake/storage.h"

enum { LOG_WINDOW = 50 }; /* No question is followed further back than so many commits. */

struct delta_log {
    int64_t newest_wanted; /* Set by the caller: later commits are passed over. */
    int64_t head;          /* -1 without a commit. */
    bool has_files;
    struct commit recent[LOG_WINDOW]; /* At their version, modulo the window. */
};

/* A table without a log folder has an empty log. */
MUST_USE bool delta_log_list(const struct onelake *onelake, struct arena *arena,
                             struct table_name folder, struct delta_log *log, struct error *err);
/* NULL if it has been cleaned up, or lies beyond the window. */
const struct commit *delta_log_commit(const struct delta_log *log, int64_t version);

const char *delta_commit_path(struct arena *arena, struct table_name folder, int64_t version);

/* What one commit does. */
struct actions {
    bool changes_table; /* Its rows, schema or protocol, whatever the operation calls itself. */
    bool is_ours;       /* It wrote a lakesync test table. */
    struct texts added; /* These two only while they are few. */
    struct texts removed;
    bool has_more_files;
};

#define TEST_TABLE_MARK "lakesyncTestTable"

MUST_USE bool delta_read_commit(const struct onelake *onelake, struct arena *arena,
                                struct table_name folder, int64_t version, struct actions *out,
                                struct error *err);
