/* The newest commit of a Delta table, and the search for the commits that changed it. */
#pragma once
#include "lakesync/base/time.h"
#include "lakesync/tables/table_name.h"

/* Clean-up removes no commit that is younger than this. So for this long after a log was listed, a
 * commit after its head that is absent has never been there. */
#define HEAD_PROBED_MAX_MS DAY_MS

/* A passing fault always leaves a fact FACT_NOT_ASKED, however often it is met. */
enum fact_state { FACT_NOT_ASKED, FACT_KNOWN, FACT_UNAVAILABLE };

extern const char *const fact_state_names[];

struct commit {
    int64_t version;
    int64_t at_ms; /* By OneLake's clock, cut to whole seconds. 0 for no commit. */
};

/* What else a table's folder holds that keeps it from the endpoint. Mostly there is nothing. */
struct folder_notes {
    const char *multi_part_checkpoint; /* A file of the newest checkpoint, if that has several. */
    const char *v2_checkpoint;         /* The file of the newest V2 checkpoint that was seen. */
    const char *conversion_error;      /* Why OneLake could not convert an Iceberg table. */
    struct texts nested_tables;        /* In a folder without a log: subfolders that have one. */
    const char *trouble;               /* Why OneLake refused a read for those last two. */
};

struct head {
    struct table_name folder; /* Under Tables. It has a schema only if the item has schemas. */
    enum fact_state state;
    struct commit commit; /* Zero in a known head if the folder holds no Delta log. */
    const char *etag;     /* Of the commit's file, or of the checkpoint that is left of it. */
    const char *trouble;  /* Why it is unavailable. */
    int64_t faults; /* Passing faults so far: its own, and those that kept all heads unread. */
    struct maybe_integer known_version; /* A hint. It may be out of date, or of a dropped table. */
    const struct folder_notes *notes;   /* NULL if there are none. */
    int64_t listed_at_ms;               /* When the listing that found it began. */
    bool needs_listing;    /* Probes for commits would not show all that can change in this log. */
    int64_t changed_at_ms; /* Of the oldest commit that `seen` does not include. */

    /* For a read, and never stored. */
    const struct head *seen; /* The last that was read of this table, or NULL. */
    bool may_probe; /* If two probes show that it is still `seen`, the log is not listed. */
};

/* Whether both are the same commit of the same log. Without ETags, its time has to tell. */
bool head_is_same(const struct head *a, const struct head *b);
/* What of it a table's history keeps. */
struct head head_to_keep(const struct head *head);

struct heads {
    LIST_OF(struct head);
};

/* A walk back through a table's log, which can be stored and resumed. */
struct log_search {
    enum fact_state state;
    int64_t next_version;  /* Start it at the head. */
    int64_t after_version; /* This commit and older ones are not read. -1 for no such bound. */
    int64_t from_ms;       /* An older commit ends the search. */
    bool wants_schema; /* Go on past changes of data, to the newest change of schema or protocol. */
    /* While the commit of this version has this ETag, changes of schema up to it are not wanted. */
    int64_t passed_version;
    const char *passed_etag;
    struct commit change;        /* The newest that changes rows, schema or protocol. */
    struct commit schema_change; /* Only with `wants_schema`. */
    const char *trouble;         /* Why it is unavailable. */
    /* How many bytes of the next commit have been read, and of which file. Start them at zero. */
    int64_t next_offset;
    const char *next_etag;
};

extern const struct shape commit_shape, head_shape, log_search_shape;
