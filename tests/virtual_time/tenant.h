/* A tenant's lakehouses, and what each refresh really does to their tables. */
#pragma once
#include "virtual_table.h"

/* A set of tables has a bit for each. A benchmark's lakehouse may have more than TABLE_COUNT, but
 * only the first NAMED_TABLES_MAX can be in a set. */
enum { TABLE_COUNT = 4, ALL_TABLES = (1 << TABLE_COUNT) - 1, NAMED_TABLES_MAX = 32 };

struct lakehouse {
    size_t index;
    size_t workspace;
    bool has_schemas;
    int64_t usual_ms;
    int64_t variation_percent; /* A refresh takes up to this much more or less than usual. */
    struct rng durations;
    size_t table_count;
    struct virtual_table *tables;
    struct refresh_run *running; /* It holds the lock. */
    bool lacks_log_view;         /* Only on the old engine, where it is otherwise empty. */
    int64_t failing_queries;     /* So many of the next SQL queries fail. */
};

/* What a refresh is asked to do. */
struct refresh_request {
    bool is_selective;
    bool recreates;
    unsigned tables;
};

enum result { RESULT_NONE, RESULT_SUCCESS, RESULT_NOT_RUN, RESULT_FAILURE, RESULT_NOT_FOUND };

struct run_row {
    enum result result;
    int64_t version; /* As the refresh saw it when it began. */
    int64_t synced_at_ms;
    bool is_false; /* A Success that syncs nothing, or a NotRun that should have. */
    bool removes;  /* The table was dropped, and the endpoint lets go of it. */
};

/* One refresh. */
struct refresh_run {
    size_t index;
    struct lakehouse *lakehouse;
    int64_t began_at_ms;
    int64_t ends_at_ms;
    int64_t reported_at_ms; /* When its rows were first sent. */
    const char *failure;    /* The code with which it fails as a whole, or NULL. */
    bool is_forgotten;
    bool is_from_service; /* Sent by a step that held its lease. */
    bool was_delivered;   /* Its rows reached a step. */
    bool was_seen;        /* They reached one that held its lease. */
    bool is_selective;
    struct run_row *rows; /* By table. */
};

struct tenant {
    struct world *world;
    size_t workspace_count;
    int64_t onelake_clock_skew_ms;
    /* How often a refresh gives these rows for a table that has changed. */
    int64_t false_not_run_per_mille;
    int64_t false_success_per_mille;
    int64_t not_run_after_failure_per_mille;
    int64_t not_run_after_data_per_mille; /* On the new engine. */
    struct {
        LIST_OF(struct lakehouse);
    } lakehouses;
    struct {
        LIST_OF(struct refresh_run *);
    } runs;
};

/* Lakehouses go to the workspaces in turn. Their tables have one commit, and were never synced. */
MUST_USE struct tenant *tenant_new(struct world *world, size_t workspace_count,
                                   size_t lakehouse_count, size_t table_count);

/* Applies the refresh that has ended, if any. Call it before reading `served_version`. */
void tenant_settle(const struct tenant *tenant, struct lakehouse *lakehouse);
bool tenant_is_locked(const struct tenant *tenant, struct lakehouse *lakehouse);

/* Takes the lock, which must be free. With a `failure`, the run will sync nothing. */
struct refresh_run *tenant_refresh(struct tenant *tenant, struct lakehouse *lakehouse,
                                   struct refresh_request request, const char *failure);
/* A run that fails at once, without the lock. */
struct refresh_run *tenant_refuse(struct tenant *tenant, struct lakehouse *lakehouse,
                                  const char *failure);

enum id_kind { ID_WORKSPACE = 1, ID_LAKEHOUSE, ID_ENDPOINT, ID_RUN };

const char *tenant_id(struct arena *arena, enum id_kind kind, size_t index);
/* The index in the first id of this kind within the text, or SIZE_MAX. */
size_t tenant_find_id(const char *text, enum id_kind kind);
