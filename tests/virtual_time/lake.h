/* The truth that verdicts are held against: what OneLake has, and what each endpoint shows. */
#pragma once
#include "world.h"

enum { TABLE_COUNT = 4, ALL_TABLES = (1 << TABLE_COUNT) - 1 }; /* A set has a bit for each. */

struct table {
    int64_t version; /* In OneLake. 0 until the table is created. */
    int64_t synced_version;
    int64_t synced_at_ms;
    bool is_broken;
    int64_t passed_over_version; /* It failed at this version, and is not tried again. */
};

struct lakehouse {
    size_t index;
    size_t workspace;
    bool has_schemas;
    int64_t usual_ms;
    int64_t variation_percent; /* A refresh takes up to this much more or less than usual. */
    struct dice durations;
    struct table tables[TABLE_COUNT];
    struct run *running; /* It holds the lock. */
};

/* What a refresh is asked to do. */
struct order {
    bool is_selective;
    bool recreates;
    unsigned tables;
};

enum result { RESULT_NONE, RESULT_SUCCESS, RESULT_NOT_RUN, RESULT_FAILURE, RESULT_NOT_FOUND };

struct run_row {
    enum result result;
    int64_t version; /* As the refresh saw it when it began. */
    int64_t synced_at_ms;
};

/* One refresh. */
struct run {
    size_t index;
    struct lakehouse *lakehouse;
    int64_t began_at_ms;
    int64_t ends_at_ms;
    int64_t reported_at_ms; /* When its rows were first sent. */
    const char *failure;    /* The code with which it fails as a whole, or NULL. */
    bool is_forgotten;
    struct run_row rows[TABLE_COUNT];
};

struct lake {
    struct world *world;
    size_t workspace_count;
    struct {
        LIST_OF(struct lakehouse);
    } lakehouses;
    struct {
        LIST_OF(struct run *);
    } runs;
};

/* Lakehouses are dealt out to the workspaces in turn. All their tables exist, and are behind. */
MUST_USE struct lake *lake_new(struct world *world, size_t workspace_count, size_t lakehouse_count);

/* Applies the refresh that has ended, if any. Call it before reading `synced_version`. */
void lake_settle(const struct lake *lake, struct lakehouse *lakehouse);
bool lake_is_locked(const struct lake *lake, struct lakehouse *lakehouse);

/* Takes the lock, which must be free. With a `failure`, the run will sync nothing. */
struct run *lake_refresh(struct lake *lake, struct lakehouse *lakehouse, struct order order,
                         const char *failure);
/* A run that fails at once, without the lock. */
struct run *lake_refuse(struct lake *lake, struct lakehouse *lakehouse, const char *failure);

/* From now on, Fabric says NotRun of the tables that failed in this run, until they change. */
void lake_pass_over_failures(const struct run *run);

enum id_kind { ID_WORKSPACE = 1, ID_LAKEHOUSE, ID_ENDPOINT, ID_RUN };

const char *lake_id(struct arena *arena, enum id_kind kind, size_t index);
/* The index in the first id of this kind within the text, or SIZE_MAX. */
size_t lake_find_id(const char *text, enum id_kind kind);
