/* From Fabric's report to an outcome for each table, and from those to the target's next move. */
#pragma once
#include "lakesync/refresh/endpoint.h"
#include "lakesync/refresh/fault.h"

/* Lists the tables that the caller named, once the target's place is known. */
void verdict_begin(struct arena *arena, struct target *target);

/* Judges the tables that are still open and that the refresh covered. The endpoint must have
 * learnt of this report already. */
void verdict_judge(struct arena *arena, struct target *target, const struct scope *scope,
                   const struct report *report, const struct endpoint *endpoint);

/* Ends the target, or has it look for evidence or wait for another refresh. Gives the time of its
 * next step. */
int64_t verdict_decide(struct arena *arena, struct target *target, struct moment moment);
