/* Holding Fabric's report against the Delta logs. Heads are read before the refresh is sent, and
 * the verdict is about those heads. */
#pragma once
#include "lakesync/jobs/target.h"
#include "lakesync/tables/report.h"

/* Whether the item's tables lie in schema folders. */
bool evidence_has_schemas(const struct endpoint_ref *ref);
/* Where a table lies, going by its name alone. */
struct table_name evidence_folder(const struct endpoint_ref *ref, struct table_name table);

/* Whether the target has anything to do in OneLake before its refresh. */
bool evidence_needs_preparing(const struct target *target);
/* Of all the item's folders, keeps those that the target will be judged on. */
void evidence_choose_heads(struct arena *arena, struct target *target, const struct heads *found);

/* Gives each table that has just been judged its head, and adds the Delta tables that a first full
 * report omits. Call it before the tables to ignore are marked. */
void evidence_attach(struct arena *arena, struct target *target, const struct report *report,
                     bool is_first_full);

/* Grades a table that `is_in_doubt`, as far as its head allows. False if that takes the newest
 * commit that changed something, and then `evidence_weigh_change` must follow. */
MUST_USE bool evidence_weigh_head(struct arena *arena, struct target *target,
                                  struct table_result *table);
void evidence_weigh_change(struct arena *arena, struct target *target, struct table_result *table,
                           struct commit change);
/* The log cannot tell, so the table keeps what Fabric reported. */
void evidence_give_up(struct arena *arena, struct target *target, struct table_result *table,
                      const char *why);
