/* From a table's facts to its verdict. docs/freshness.md has the same rules as tables. */
#pragma once
#include "lakesync/tables/history.h"

/* The code of a table that Fabric passed over, though it had changed. */
#define NOT_SYNCED "not_synced"

/* An outcome with its evidence, or the next fact that is needed. */
struct table_verdict table_judge(struct arena *arena, const struct table_facts *facts,
                                 const struct check_policy *policy);

/* What to do about a table that fails its job. */
const char *table_hint(const struct table_facts *facts, const struct table_verdict *verdict);

/* The two halves of table_judge. The second may overrule the verdict of the first. */
struct table_verdict table_judge_report(struct arena *arena, const struct table_facts *facts,
                                        const struct check_policy *policy);
struct table_verdict table_judge_sql(struct arena *arena, const struct table_facts *facts,
                                     const struct check_policy *policy,
                                     struct table_verdict verdict);

/* Whether trying again cannot help with this error, because the item's owner has to sign in. */
bool problem_is_owners(const struct problem *error);
