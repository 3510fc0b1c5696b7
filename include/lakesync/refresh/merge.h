/* Which waiting targets can share one refresh, and what it must then cover. */
#pragma once
#include "lakesync/jobs/target.h"
#include "lakesync/tables/report.h"

/* Starts zeroed. */
struct merger {
    size_t count;
    struct scope scope;
    int64_t deadline_at_ms; /* The latest. */
};

/* What the target needs of its next refresh. */
struct scope merge_need(struct arena *arena, const struct target *target);

/* Offer targets oldest first. Takes the first, and then each that can share with those taken.
 * A recreate is never widened: it shares only with a recreate of the very same tables. */
MUST_USE bool merge_admit(struct arena *arena, struct merger *merger, const struct scope *need,
                          int64_t deadline_at_ms);

/* The timeout to send with the refresh. */
int64_t merge_timeout_ms(const struct merger *merger, int64_t now_ms);
