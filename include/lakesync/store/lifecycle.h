/* The changes to a job that span several kinds of row. */
#pragma once
#include "lakesync/store/store.h"

enum { UNFINISHED_JOBS_MAX = 100 * 1000 };

/* Stores a new job with its targets. Under a key that is still held it stores nothing, and turns
 * `job` into the job that holds it. False, with `refusal`, if that was another request or if too
 * many jobs are unfinished. */
MUST_USE bool job_accept(struct tx *tx, struct job *job, const struct targets *targets,
                         struct error *refusal);

/* Stores a target where its stage puts it: in its endpoint's queue, under a task that is due at
 * that time, or among the done. The last to be done ends the job. */
void target_settle(struct tx *tx, struct target *target, int64_t due_at_ms);

/* Does nothing to a job that has ended. */
void job_cancel(struct tx *tx, const char *id);
/* Ends some of the jobs that are past their deadline. */
void jobs_expire(struct tx *tx, void *unused);
