/* The ways in which a target ends. Each turns the tables that have a verdict into its results. */
#pragma once
#include "lakesync/jobs/target.h"

/* What messages call the target: test/gold, or as much of it as is known. */
const char *target_full_label(struct arena *arena, const struct target *target);

/* Gathers its findings. Gives the error that fail_on_findings makes of them, if there are any. */
struct problem target_findings_error(struct arena *arena, struct target *target);

/* By its tables' verdicts, when none needs anything more. */
void target_conclude(struct arena *arena, struct target *target);
void target_fail(struct arena *arena, struct target *target, struct problem error);

typedef void target_ender(struct arena *arena, struct target *target);
/* Says what it was waiting for, and the last fault. */
void target_time_out(struct arena *arena, struct target *target);
void target_cancel(struct arena *arena, struct target *target);
void target_end_damaged(struct arena *arena, struct target *target);
