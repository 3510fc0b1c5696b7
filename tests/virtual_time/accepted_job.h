/* What callers asked for, as the rules need it. */
#pragma once
#include "service.h"

/* Once the faults are over, this is time enough for any job. */
#define LONG_TIMEOUT_MS HOUR_MS

/* In rising order. `verify` is named by the least evidence that it usually gives. */
enum level { LEVEL_REPORTED, LEVEL_CONSISTENT, LEVEL_VISIBLE, LEVEL_VERIFIED };
extern const char *const level_names[]; /* As `evidence` and `min_evidence` spell them. */

/* What a job asked of one lakehouse. */
struct requested_target {
    struct lakehouse *lakehouse;
    struct refresh_request request;
    unsigned ignored;
    int64_t heads[TABLE_COUNT]; /* When the job was accepted. */
};

struct requested_targets {
    LIST_OF(struct requested_target);
};

struct accepted_job {
    struct job job;
    struct requested_targets requested;
    enum judge_mode mode;
    int64_t max_lag_ms; /* Of a check. */
    enum level verify;
    enum level min_evidence;
    bool may_fail;      /* It was canceled, had little time, or needed what cannot be had. */
    const char **cells; /* Its row as it was when it ended, or NULL. */
};

/* A job's document called this table stale. */
struct stale_table {
    const struct virtual_table *table;
    int64_t version;
    int64_t last_synced_at_ms;
    int64_t ended_at_ms;
};

struct accepted_jobs {
    struct service *service;
    LIST_OF(struct accepted_job);
    struct {
        LIST_OF(struct stale_table);
    } stale_tables;
    bool has_new_ending;
    int64_t healthy_count; /* Ended jobs that had no reason to fail. */
    int64_t healthy_successes;
};

static inline bool target_needs_table(const struct requested_target *target, size_t t)
{
    return (target->request.tables & ~target->ignored) >> t & 1;
}
