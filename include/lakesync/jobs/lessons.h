/* What a target's look at OneLake has shown, for its endpoint to remember. Without it, the retry
 * of a job that rightly failed could succeed. */
#pragma once
#include "lakesync/refresh/endpoint.h"

struct lessons {
    int64_t as_of_ms;
    struct texts pardoned;       /* Failing tables that have no unsynced commit, or are gone. */
    struct failing_tables stale; /* Those that Fabric passed over, though they have one. */
    int64_t checked_gap_at_ms;   /* The unseen refresh for which every table has been checked. */
};

/* Adds what the target's tables show once their logs have been weighed. */
void lessons_draw(struct arena *arena, struct lessons *lessons, const struct target *target);
bool lessons_are_empty(const struct lessons *lessons);
void lessons_teach(struct arena *arena, const struct lessons *lessons, struct endpoint *endpoint);
