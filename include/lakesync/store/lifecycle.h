/* The changes to a job that span several kinds of row. */
#pragma once
#include "lakesync/store/jobs.h"
#include "lakesync/store/targets.h"

enum { UNFINISHED_JOBS_MAX = 100 * 1000 };

/* Stores a new job with its targets. Under a key that is still held it stores nothing, and turns
 * `job` into the job that holds it. False, with `refusal`, if that was another request or if too
 * many jobs are unfinished. */
MUST_USE bool job_accept(struct tx *tx, struct job *job, const struct targets *targets,
                         struct error *refusal);

/* Stores a target where its plan puts it: in its endpoint's queue, under a task, or among the done.
 * The last to be done keeps a task, in which the job is ended. */
void target_settle(struct tx *tx, const struct target_row *row);

/* A job's end with its document, which can be rendered before the write begins. */
struct job_end {
    struct job job;
    struct stored_documents documents;
    struct ending ending;
};

/* All of the job's targets must be done. */
struct job_end job_end_render(struct arena *arena, struct job job, const struct targets *targets,
                              int64_t now_ms);
/* Stores the document, deletes the job's other rows, and makes its callback due. */
void job_end_save(struct tx *tx, const struct job_end *end);

/* Does nothing to a job that has ended. */
void job_cancel(struct tx *tx, const char *id);
/* Fails a job that has a damaged row. One that has ended keeps what can still be read. */
void job_mend(struct tx *tx, const char *id);
/* Ends some of the jobs that are past their deadline. */
void jobs_expire(struct tx *tx, void *unused);
