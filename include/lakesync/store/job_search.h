/* Finding jobs. Each is indexed under the items that it names or reaches, and under its labels. */
#pragma once
#include "lakesync/store/store.h"

/* NULL and 0 match anything. */
struct job_filter {
    const char *caller;
    const char *status;
    const char *workspace_id;
    const char *item;  /* An id, a name or WORKSPACE/NAME, in any case. */
    const char *label; /* NAME:VALUE */
    int64_t since_ms;  /* These two bound the time of its arrival. */
    int64_t until_ms;
    const char *before_id;
    int64_t count_max;
};

/* Ids, the newest first. */
struct texts jobs_list(struct tx *tx, const struct job_filter *filter);

void job_index_labels(struct tx *tx, const char *id, const struct labels *labels);
/* The item and its workspace as the caller gave them. */
void job_index_spec(struct tx *tx, const char *id, const struct target_spec *spec);
void job_index_endpoint(struct tx *tx, const char *id, const struct endpoint_ref *ref);

/* A job's workspaces are ids, or names while they are not resolved. */
struct texts job_workspaces(struct tx *tx, const char *id);
void job_resolve_workspace(struct tx *tx, const char *id, const char *name,
                           const char *workspace_id);

void job_unindex(struct tx *tx, const char *id);
