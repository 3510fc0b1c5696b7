/* What a target does in each stage in which it works alone. Each makes a bounded number of calls,
 * and leaves the stage as it is while there is more to do. */
#pragma once
#include "lakesync/worker/session.h"
#include "lakesync/worker/step.h"

enum { HEADS_PER_STEP_MAX = 1000, LOGS_PER_STEP_MAX = 20 };

/* Writes the test tables and reads the heads. */
MUST_USE bool stage_prepare(const struct step *step, struct target *target, struct error *err);

/* Weighs the tables that are in doubt against their Delta logs. The names of those whose earlier
 * failure can be forgotten go into `pardoned`. */
MUST_USE bool stage_check_logs(const struct step *step, struct target *target,
                               struct texts *pardoned, struct error *err);

/* Weighs the tables that await the endpoint against one round of its answers. While some still do,
 * it gives the time of the next step. It waits out passing faults itself. */
MUST_USE bool stage_ask_sql(const struct step *step, struct target *target, int64_t *out_due_at_ms,
                            struct error *err);

/* For a lasting fault in a check that the caller asked for: makes it verification_failed. False. */
bool stage_cannot_verify(struct error *err);
