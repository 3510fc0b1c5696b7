/* The newest commit of a Delta table, and what its time allows us to say of a sync. */
#pragma once
#include "lakesync/tables/table_name.h"

struct commit {
    int64_t version;
    int64_t at_ms; /* By OneLake's clock, cut to whole seconds. 0 for no commit. */
};

enum head_state {
    HEAD_UNASKED,
    HEAD_PENDING,
    HEAD_READ,
    HEAD_NO_TABLE,   /* The folder is gone, or holds no Delta log. */
    HEAD_UNREADABLE, /* Such as a shortcut that we may not follow, or a log beyond the limits. */
};

struct head {
    struct table_name folder; /* Under Tables. It has a schema only if the item has schemas. */
    enum head_state state;
    struct commit commit;
    int64_t retries;
    const char *trouble;  /* Why it is unreadable. */
    struct commit change; /* The newest that changed the table, once it has proved it stale. */
};

struct heads {
    LIST_OF(struct head);
};

extern const struct shape head_shape;

/* The name under which Fabric reports the table. */
const char *head_name(struct arena *arena, const struct head *head);

enum freshness { FRESHNESS_UNKNOWN, FRESHNESS_CONSISTENT, FRESHNESS_BEHIND };

/* Compares the time of a commit with that of the table's last sync, which two clocks gave. */
enum freshness commit_freshness(struct commit commit, int64_t last_synced_at_ms);
/* A commit before this time is consistent with that sync. */
int64_t commit_consistent_before_ms(int64_t last_synced_at_ms);
