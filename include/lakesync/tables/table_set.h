/* The tables that one target is judged on. Each source's names are matched here, and its facts
 * filed under the right table. */
#pragma once
#include "lakesync/tables/history.h"
#include "lakesync/tables/past_runs.h"
#include "lakesync/tables/sql_catalog.h"

struct judged_table {
    struct table_facts facts;
    struct table_verdict verdict;
};

struct table_set {
    LIST_OF(struct judged_table);
    struct table_layout layout;
};

extern const struct shape table_set_shape; /* Without the layout. */

/* Whether a source may add tables, or only tells of those that are in the set. */
enum table_growth { TABLES_FIXED, TABLES_OPEN };

struct table_set table_set_new(struct arena *arena, struct table_layout layout,
                               const struct table_names *named, bool with_test_tables);

/* Takes in a listing of the item's folders. A table without a folder has no log, unless `trouble`
 * says why the listing is not whole. */
void table_set_take_folders(struct arena *arena, struct table_set *set, const struct heads *folders,
                            const char *trouble, enum table_growth growth);

/* After that listing, where no full report will come first. A table takes the spelling that Fabric
 * gave it before, and those that are remembered but have no folder are added: as dropped, unless
 * their schema is among the `unlisted`. */
void table_set_take_remembered(struct arena *arena, struct table_set *set,
                               const struct table_histories *histories,
                               const struct texts *unlisted, int64_t after_refresh,
                               enum table_growth growth);

/* A finished refresh. */
struct reported_refresh {
    int64_t number;
    const struct scope *scope;
    const struct report *report;
    const struct past_runs *runs;
};

/* Gives its row to each table that waited for a refresh, and that this one covered. */
void table_set_take_report(struct arena *arena, struct table_set *set,
                           const struct reported_refresh *refresh, enum table_growth growth);

/* Gives every table its history. If `full_refresh` is not 0, it is the number of a full refresh
 * whose report was just taken, and the remembered tables that it omits are added. */
void table_set_take_histories(struct arena *arena, struct table_set *set,
                              const struct table_histories *histories, int64_t full_refresh);

/* The bare names, as a name_index, of the tables whose columns the next query should give. */
struct texts table_set_names_for_columns(struct arena *arena, const struct table_set *set);
/* Tells the tables that need it what the endpoint shows. */
void table_set_take_catalog(struct arena *arena, struct table_set *set,
                            const struct sql_catalog *catalog);

/* Marks the tables that `names`, which may hold *, cover. */
void table_set_ignore(struct arena *arena, struct table_set *set, const struct table_names *names);
void table_set_judge(struct arena *arena, struct table_set *set, const struct check_policy *policy);

/* The tables whose verdicts change their histories. */
struct history_changes {
    LIST_OF(const struct judged_table *);
    struct check_policy policy;
};

struct history_changes table_set_history_changes(struct arena *arena, const struct table_set *set,
                                                 const struct check_policy *policy);
