/* Job rows. An ended job holds its final document, which changes only if it is damaged. */
#pragma once
#include "lakesync/store/store.h"

/* From this size, of its document or of its targets' rows, a job is large. */
#define LARGE_JOB_SIZE (16 * KIB)

enum document_form { DOCUMENT_NONE, DOCUMENT_BRIEF, DOCUMENT_RESULT, DOCUMENT_WHOLE };

struct job_view {
    struct job job;
    const char *document;
};

/* Those of a large job are compressed. A small one has no brief: cutting it down costs little. */
struct stored_documents {
    const char *whole;
    const char *brief;
};

/* NULL matches anything. */
struct job_filter {
    const char *caller;
    const char *status;
    const char *workspace_id;
    const char *before_id;
    int64_t count_max;
};

void job_insert(struct tx *tx, const struct job *job);
MUST_USE bool job_load(struct tx *tx, const char *id, enum document_form form,
                       struct job_view *out);
/* The same, but a large job's document is left NULL. */
MUST_USE bool job_load_if_small(struct tx *tx, const char *id, enum document_form form,
                                struct job_view *out);
void job_save_state(struct tx *tx, const struct job *job);
void job_mark_running(struct tx *tx, const char *id);
struct stored_documents job_pack_documents(struct arena *arena, const char *document);
void job_mark_ended(struct tx *tx, const struct job *job, struct stored_documents documents);
void job_replace_end(struct tx *tx, const struct job *job, const char *document);

/* Ids, the newest first. */
struct texts jobs_list(struct tx *tx, const struct job_filter *filter);
/* The id of the job that last used the key, or NULL. */
const char *job_find_by_key(struct tx *tx, const char *caller, const char *key);
void job_free_key(struct tx *tx, const char *id);

/* Tells the listener of the jobs that ended after this time, or of NULL if they are many. */
void jobs_report_news(struct tx *tx, int64_t after_ms);

int64_t jobs_count_unfinished(struct tx *tx);
/* TIME_NEVER if no job is unfinished. */
int64_t jobs_next_deadline_ms(struct tx *tx);
struct texts jobs_overdue(struct tx *tx, int64_t count_max);

/* A job's workspaces are ids, or names while they are not resolved. */
struct texts job_workspaces(struct tx *tx, const char *id);
void job_add_workspace(struct tx *tx, const char *id, const char *workspace);
void job_resolve_workspace(struct tx *tx, const char *id, const char *name,
                           const char *workspace_id);
