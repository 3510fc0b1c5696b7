/* Tables as their histories alone show them, for a reader who has no job at hand. */
#pragma once
#include "lakesync/tables/findings.h"
#include "lakesync/tables/history.h"

/* Those about the table as a whole, then its dropped columns. */
struct findings remembered_findings(struct arena *arena, const struct table_history *history);

/* Why tables are failing, with the first one's cause and fix. `failing` has the first of the
 * `count` that are not ignored, and may have ignored ones. Without a code if there is none. */
struct problem remembered_failures(struct arena *arena, const struct table_histories *failing,
                                   int64_t count);
