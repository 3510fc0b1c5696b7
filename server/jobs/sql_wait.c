#include "lakesync/jobs/sql_wait.h"

#include "lakesync/base/time.h"

#define DEADLINE_MARGIN_MS (5 * SECOND_MS)
#define GAP_MAX_MS (15 * SECOND_MS)

int64_t sql_wait_last_query_ms(const struct sql_wait *wait, int64_t deadline_at_ms)
{
    return deadline_at_ms - min_i64(DEADLINE_MARGIN_MS, (deadline_at_ms - wait->since_ms) / 2);
}

int64_t sql_wait_until_ms(const struct sql_wait *wait, int64_t deadline_at_ms, int64_t wait_max_ms)
{
    return min_i64(wait->since_ms + wait_max_ms, sql_wait_last_query_ms(wait, deadline_at_ms));
}

void sql_wait_take_catalog(struct sql_wait *wait, int64_t asked_at_ms, int64_t until_ms,
                           int64_t now_ms)
{
    wait->after_ms = asked_at_ms;
    wait->is_over = asked_at_ms >= until_ms;
    wait->next_at_ms =
        min_i64(now_ms + clamp_i64(now_ms - wait->since_ms, SECOND_MS, GAP_MAX_MS), until_ms);
}
