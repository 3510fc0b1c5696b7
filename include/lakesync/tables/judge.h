/* From a table's facts to its verdict. docs/freshness.md has the same rules as tables. */
#pragma once
#include "lakesync/tables/history.h"

/* The code of a table that Fabric passed over, though it had changed. */
#define NOT_SYNCED "not_synced"
/* The codes of a table that a check cannot call fresh. */
#define NEVER_PASSED "never_passed"
#define CHANGED "changed"

/* An outcome with its evidence, or the next fact that is needed. */
struct table_verdict table_judge(struct arena *arena, const struct table_facts *facts,
                                 const struct check_policy *policy);

/* What to do about a table that fails its job. */
const char *table_hint(const struct table_facts *facts, const struct table_verdict *verdict);

/* The parts of table_judge. One of the first two gives a verdict, which the third may overrule. */
struct table_verdict table_judge_head(struct arena *arena, const struct table_facts *facts,
                                      const struct check_policy *policy);
struct table_verdict table_judge_report(struct arena *arena, const struct table_facts *facts,
                                        const struct check_policy *policy);
struct table_verdict table_judge_sql(struct arena *arena, const struct table_facts *facts,
                                     const struct check_policy *policy,
                                     struct table_verdict verdict);

/* Whether trying again cannot help with this error, because the item's owner has to sign in. */
bool problem_is_owners(const struct problem *error);

/* Whether the head is the very commit that last passed. */
bool table_head_has_passed(const struct table_facts *facts);
/* Whether all that keeps the table from passing a check is younger than its max_lag_seconds. */
bool table_is_within_lag(const struct table_facts *facts, const struct check_policy *policy,
                         const struct table_verdict *verdict);
