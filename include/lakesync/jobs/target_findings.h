/* A target's findings: which are in its scope, their order, and which count against it. */
#pragma once
#include "lakesync/jobs/target.h"

/* Keeps a finding that does not follow from a table's facts, if `table` is in the target's scope.
 * Without a name, `table` stands for the whole item. */
void target_add_finding(struct arena *arena, struct target *target, struct table_name table,
                        struct finding finding);

/* For a Delta table at Tables/FOLDER in an item with schemas, or at Tables/SCHEMA/FOLDER in one
 * without. */
void target_add_misplaced(struct arena *arena, struct target *target, struct table_name folder);
/* For the Delta tables in the subfolders of this head's folder. */
void target_add_nested(struct arena *arena, struct target *target, const struct head *head);

/* The first that has been added with this code and is not on an ignored table, or NULL. */
const struct finding *target_find_finding(struct arena *arena, const struct target *target,
                                          const char *code);

/* Adds the findings of the judged tables, and counts all in the summary. Causes of failures come
 * first, and findings on ignored tables last. Gives how many are not on ignored tables. */
int64_t target_gather_findings(struct arena *arena, struct target *target);

/* Cuts them to FINDINGS_MAX, and to the target's share of the job's size. */
void target_cut_findings(struct target *target);
