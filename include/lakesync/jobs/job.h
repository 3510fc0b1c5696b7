/* One accepted request, and the document that tells of it. */
#pragma once
#include "lakesync/base/id.h"
#include "lakesync/jobs/target.h"

/* Limits of a job's document. They leave room for what job_document_serve and a callback add. */
#define JOB_SIZE_MAX (3 * MIB - 8 * KIB)
#define RESULT_SIZE_MAX (496 * KIB)
#define BRIEF_SIZE_MAX (64 * KIB)

struct job {
    const char *id;
    const char *caller;
    const char *tenant; /* NULL for the service's own. */
    const char *read_token;
    enum status status;
    int64_t created_at_ms;
    int64_t deadline_at_ms;
    int64_t finished_at_ms;
    struct labels labels;
    const char *idempotency_key;
    const char *request_digest;
    struct callback callback;
    enum request_kind kind;
    const char *request; /* As plain_request gives it, or NULL. Loaded only with a document. */
};

extern const struct shape job_shape;

struct job job_new(struct arena *arena, const struct sync_request *request, const char *caller,
                   int64_t now_ms, const struct entropy *entropy);
struct targets job_make_targets(struct arena *arena, const struct job *job,
                                const struct target_specs *specs);

/* Whether a repeat under this job's Idempotency-Key still gets this job. */
bool job_holds_its_key(const struct job *job, int64_t now_ms);

/* Of one or more targets that are all done, the one whose status and error are the job's: the first
 * that was canceled, else the first that failed, else the first. */
const struct target *job_decisive_target(const struct targets *targets);

const char *job_document(struct arena *arena, const struct job *job, const struct targets *targets);

/* A document within `size_max`. It keeps failed targets and their problem tables first, and counts
 * what it leaves out in tables_omitted and targets_omitted. NULL if it is too damaged to be cut. */
const char *job_document_cut(struct arena *arena, const char *document, size_t size_max);
/* The same without any table rows, for lists. */
const char *job_document_brief(struct arena *arena, const char *document);

/* Adds a document to `out`, with what is not stored in it: kind, request, callback and links. */
void job_document_serve(struct buffer *out, const char *document, const struct job *job,
                        const char *base_url);
