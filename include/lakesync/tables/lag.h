/* A table's lag: the age of its oldest change that no passing job has covered. Without SQL it is an
 * upper bound, since Fabric's own background sync may have been there first. */
#pragma once
#include "lakesync/tables/history.h"

/* The time of that change, by the head in the facts if there is one. 0 if there is none. */
int64_t table_behind_since_ms(const struct table_facts *facts, int64_t now_ms);

/* The lag that the verdict ends. 0 if it ends none, or if the table has never passed: then nobody
 * has waited for lakesync. */
int64_t table_covered_lag_ms(const struct table_facts *facts, const struct table_verdict *verdict,
                             int64_t now_ms);

/* For table_history_update: takes in the head, and what the verdict does to the lag. */
void table_history_take_head(struct table_history *history, const struct table_facts *facts,
                             const struct table_verdict *verdict,
                             const struct check_policy *policy);
