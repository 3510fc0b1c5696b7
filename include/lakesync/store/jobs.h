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

struct caller;

/* Who a job is loaded for. */
struct job_reader {
    enum document_form form;
    bool is_small_only; /* A large job's document is left NULL. */
    /* Whether the document may name another job. Without it, none is named. */
    bool (*may_read)(struct tx *tx, const struct caller *caller, const struct job *job);
    const struct caller *caller;
};

void job_insert(struct tx *tx, const struct job *job);
MUST_USE bool job_load(struct tx *tx, const char *id, enum document_form form,
                       struct job_view *out);
MUST_USE bool job_load_for(struct tx *tx, const char *id, const struct job_reader *reader,
                           struct job_view *out);
void job_save_state(struct tx *tx, const struct job *job);
void job_mark_running(struct tx *tx, const char *id);
struct stored_documents job_pack_documents(struct arena *arena, const char *document);
void job_mark_ended(struct tx *tx, const struct job *job, struct stored_documents documents);
void job_replace_end(struct tx *tx, const struct job *job, const char *document);

/* The id of the job that last used the key, or NULL. */
const char *job_find_by_key(struct tx *tx, const char *caller, const char *key);
void job_free_key(struct tx *tx, const char *id);

/* Tells the listener of the jobs that ended after this time, or of NULL if they are many. */
void jobs_report_news(struct tx *tx, int64_t after_ms);

int64_t jobs_count_unfinished(struct tx *tx);
/* TIME_NEVER if no job is unfinished. */
int64_t jobs_next_deadline_ms(struct tx *tx);
struct texts jobs_overdue(struct tx *tx, int64_t count_max);
