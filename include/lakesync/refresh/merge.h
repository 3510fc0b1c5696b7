/* Which waiting targets can share one refresh, and what it must then cover. */
#pragma once
#include "lakesync/tables/report.h"

/* Starts zeroed. */
struct merger {
    size_t count;
    struct scope scope;
    int64_t deadline_at_ms; /* The latest. */
};

/* What a target wants of its next refresh. */
struct refresh_need {
    struct scope scope;
    int64_t deadline_at_ms;
    int64_t patient_until_ms; /* Until then it lets targets that are reading OneLake catch up. */
    bool yields;              /* To targets that do not, for a slot in its workspace. */
};

extern const struct shape refresh_need_shape;

/* Adds a qualified name, unless it is there. False if the scope is full. */
MUST_USE bool scope_add_table(struct arena *arena, struct scope *scope, struct table_name table);

/* Offer targets oldest first. Takes the first, and then each that can share with those taken.
 * A recreate is never widened: it shares only with a recreate of the very same tables. */
MUST_USE bool merge_admit(struct arena *arena, struct merger *merger,
                          const struct refresh_need *need);

/* The timeout to send with the refresh. */
int64_t merge_timeout_ms(const struct merger *merger, int64_t now_ms);
