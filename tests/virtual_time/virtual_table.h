/* The truth about one table: its Delta log, and the version that its SQL endpoint serves.
 *
 * A version here counts every write under the table's name, also a drop and what follows it. Delta
 * starts again at 0 after a drop, which virtual_table_delta_version accounts for. */
#pragma once
#include "world.h"

enum { VERSION_NONE = -1 };

/* The service's margin of 1 s, OneLake's clock, and the fraction that its times lose. */
#define PLAINLY_LATER_MS (3 * SECOND_MS)

enum write_kind { WRITE_DATA, WRITE_SCHEMA, WRITE_MAINTENANCE, WRITE_DROP };

struct virtual_commit {
    enum write_kind kind;
    int64_t at_ms;
};

struct virtual_table {
    struct {
        LIST_OF(struct virtual_commit); /* By version. Empty until the table is created. */
    } log;
    bool is_log_denied;
    int64_t log_denied_at_ms; /* 0 if it always was. */
    int64_t log_down_until_ms;

    bool has_new_engine;
    int64_t served_version;  /* VERSION_NONE until the endpoint first lists the table. */
    int64_t synced_at_ms;    /* What Fabric reports as its last sync, or 0. */
    int64_t skipped_version; /* While this is the head, Fabric says NotRun. */
    bool is_broken;          /* A sync of it fails. */
    bool is_blocked;         /* The new engine loads nothing, and only SQL says so. */
    bool is_omitted;         /* Refreshes overlook it. */

    /* The latest query whose answer reached the service with this table in it, and the latest
     * that also showed its version and no block. */
    int64_t listed_at_ms;
    int64_t version_shown_at_ms;
    int64_t shown_version;
    int64_t known_version; /* The newest that a job has passed by its log, or VERSION_NONE. */
};

int64_t virtual_table_head(const struct virtual_table *table);
/* Whether it had been created at that version, and not dropped. */
bool virtual_table_exists(const struct virtual_table *table, int64_t version);
bool virtual_table_has_log(const struct virtual_table *table);
bool virtual_table_is_listed(const struct virtual_table *table);
bool virtual_table_was_dropped_after(const struct virtual_table *table, int64_t version);
/* The number of that commit's file. */
int64_t virtual_table_delta_version(const struct virtual_table *table, int64_t version);
/* Adds a commit, now. Without a log it creates the table, whatever `kind` says. */
void virtual_table_write(struct world *world, struct virtual_table *table, enum write_kind kind);

/* The newest commit up to `version` that is not maintenance, or VERSION_NONE. */
int64_t virtual_table_last_change(const struct virtual_table *table, int64_t version);
/* The newest commit up to `version` that sets the schema or drops it, or VERSION_NONE. */
int64_t virtual_table_last_schema(const struct virtual_table *table, int64_t version);
/* Whether the endpoint lacks a change that was made up to `version`. */
bool virtual_table_is_behind(const struct virtual_table *table, int64_t version);
/* Whether the log and Fabric's last sync time prove that. */
bool virtual_table_is_plainly_behind(const struct virtual_table *table, int64_t version);
/* When the newest change up to `version` was made. There must be one. */
int64_t virtual_table_changed_at_ms(const struct virtual_table *table, int64_t version);

/* What the new engine does apart from refreshes: it loads data, up to the next change of schema.
 * False if it cannot. */
bool virtual_table_load_data(struct virtual_table *table);
