/* The body of a sync, a check or a watch, in whatever form it was sent. */
#pragma once
#include "lakesync/jobs/callback.h"
#include "lakesync/tables/table_name.h"
#include "lakesync/tables/verdict.h"

#define REQUEST_SIZE_MAX (256 * KIB)
enum { REQUEST_TARGETS_MAX = 100, JOB_TARGETS_MAX = 1000, REQUEST_TABLES_MAX = 1000 };
enum { REQUEST_NAME_LENGTH_MAX = 256, REQUEST_LABELS_MAX = 16 };
enum { TIMEOUT_SECONDS_USUAL = 15 * 60, TIMEOUT_SECONDS_MAX = 24 * 60 * 60 };

/* The label that holds the name of the watch that started a job. */
#define WATCH_LABEL "watch"

enum request_kind { REQUEST_SYNC, REQUEST_CHECK, REQUEST_WATCH };
extern const char *const request_kind_names[];

/* The member by which the caller named the thing to refresh. */
enum item_kind { KIND_LAKEHOUSE, KIND_ITEM, KIND_SQL_ENDPOINT };
extern const char *const item_kind_names[];

/* What the caller wants of one target. An id is a GUID in its plain form; all else is a name. */
struct target_spec {
    const char *workspace;
    enum item_kind kind;
    const char *item; /* Or "*". */
    struct table_names tables;
    struct table_names ignore_tables;
    bool recreate_tables;
    bool create_test_tables;
    bool skip_refresh; /* refresh_metadata is false. */
    enum verify verify;
    enum evidence min_evidence;
    bool fail_on_findings;
    enum judge_mode mode;
    int64_t max_lag_ms;
    bool yields;               /* It is a watch's, and lets callers' targets go first. */
    bool takes_default_verify; /* It names no level, and can have any. Not stored. */
    /* If an address was pasted as the item: the same with that text taken as a name. Its digest is
     * the one that stored jobs have. Not stored. */
    const struct target_spec *as_given;
};

struct target_specs {
    LIST_OF(struct target_spec);
};

struct label {
    const char *name;
    const char *value;
};

struct labels {
    LIST_OF(struct label);
};

struct watch_schedule {
    int64_t every_ms;
    int64_t quiet_ms;
    int64_t max_delay_ms;
};

struct sync_request {
    struct target_specs targets;
    const char *tenant_id; /* In lower case, or NULL. */
    int64_t timeout_ms;    /* 0 if none was given. */
    struct labels labels;
    struct callback callback; /* Its style and URL. */
    enum request_kind kind;
    struct watch_schedule schedule; /* Only of a watch. */
};

extern const struct shape target_spec_shape;
extern const struct shape label_shape;

/* `body[size]` must be NUL. Fails with ERROR_INVALID_JSON or ERROR_INVALID_REQUEST. */
MUST_USE bool request_parse_as(struct arena *arena, enum request_kind kind, const char *body,
                               size_t size, struct sync_request *out, struct error *err);
/* The same for a sync. */
MUST_USE bool request_parse(struct arena *arena, const char *body, size_t size,
                            struct sync_request *out, struct error *err);

/* The same for two requests that mean the same, however they were spelled. */
const char *request_digest(struct arena *arena, const struct sync_request *request);

/* Raises to `level` the targets that name none and can have it. Take the digest first, so that a
 * repeated request stays the same when the setting changes. */
void request_apply_default_verify(struct sync_request *request, enum verify level);

bool spec_covers_workspace(const struct target_spec *spec);
