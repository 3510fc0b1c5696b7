#include "lakesync/jobs/lessons.h"

void lessons_draw(struct arena *arena, struct lessons *lessons, const struct target *target)
{
    lessons->checked_gap_at_ms = target->unseen_refresh_at_ms;
    EACH(table, &target->tables) {
        if (table->is_in_doubt)
            lessons->checked_gap_at_ms = 0;
        if (!table->failed_earlier && text_equal(table->error.code, NOT_SYNCED))
            LIST_ADD(arena, &lessons->stale,
                     (struct failing_table){
                         .name = table->name,
                         .since_ms = lessons->as_of_ms,
                         .last_synced_at_ms = table->last_synced_at_ms,
                         .covered_until_ms = table->covered_until_ms,
                         .failed_at_ms = lessons->as_of_ms,
                         .error = table->error,
                     });
    }
}

bool lessons_are_empty(const struct lessons *lessons)
{
    return lessons->pardoned.count + lessons->stale.count == 0 && lessons->checked_gap_at_ms == 0;
}

void lessons_teach(struct arena *arena, const struct lessons *lessons, struct endpoint *endpoint)
{
    EACH(name, &lessons->pardoned)
        endpoint_pardon(endpoint, *name, lessons->as_of_ms);
    endpoint_add_failing(arena, endpoint, &lessons->stale);
    if (endpoint->unseen_refresh_at_ms == lessons->checked_gap_at_ms)
        endpoint->unseen_refresh_at_ms = 0;
}
