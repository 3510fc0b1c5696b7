#include "lakesync/refresh/pacing.h"

#include <string.h>

#include "lakesync/base/time.h"

const char *const poll_mode_names[] = {"adaptive", "retry-after", NULL};

struct forecast pacing_forecast(const struct past_runs *runs, bool is_full)
{
    int64_t count = 0;
    int64_t shortest_ms = INT64_MAX;
    int64_t longest_ms = 0;
    EACH(run, runs) {
        if (run->was_full != is_full)
            continue;
        count++;
        shortest_ms = min_i64(shortest_ms, run->duration_ms);
        longest_ms = max_i64(longest_ms, run->duration_ms);
    }
    if (count == 0)
        return (struct forecast){0};
    /* The fewer runs were seen, the further the next may fall outside them. */
    int64_t margin_percent = 2 + 24 / count;
    return (struct forecast){shortest_ms * (100 - margin_percent) / 100,
                             longest_ms * (100 + margin_percent) / 100};
}

int64_t pacing_poll_wait_ms(enum poll_mode mode, struct forecast forecast, int64_t elapsed_ms,
                            int64_t retry_after_ms)
{
    int64_t wait_ms = elapsed_ms * 4 / 100;
    if (mode == POLL_RETRY_AFTER)
        wait_ms = retry_after_ms;
    else if (elapsed_ms < forecast.from_ms)
        wait_ms = forecast.from_ms - elapsed_ms;
    else if (elapsed_ms < forecast.to_ms)
        wait_ms = min_i64(wait_ms, max_i64(3 * SECOND_MS, elapsed_ms / 100));
    return max_i64(SECOND_MS, min_i64(wait_ms, retry_after_ms));
}

static void advance(struct budget *budget, int64_t second)
{
    size_t shift = (size_t)clamp_i64(second - budget->newest_second, 0, BUDGET_WINDOW_SECONDS);
    memmove(budget->calls + shift, budget->calls,
            (BUDGET_WINDOW_SECONDS - shift) * sizeof *budget->calls);
    memset(budget->calls, 0, shift * sizeof *budget->calls);
    budget->newest_second = second;
}

int64_t budget_take(struct budget *budget, int64_t per_minute, bool is_optional, int64_t now_ms)
{
    if (now_ms < budget->blocked_until_ms)
        return budget->blocked_until_ms;
    advance(budget, now_ms / SECOND_MS);
    int64_t allowed = is_optional ? (per_minute + 1) / 2 : per_minute;
    int64_t used = 0;
    for (int64_t age = 0; age < BUDGET_WINDOW_SECONDS; age++) {
        used += budget->calls[age];
        if (used >= allowed)
            return (budget->newest_second + BUDGET_WINDOW_SECONDS - age) * SECOND_MS;
    }
    budget->calls[0]++;
    return 0;
}
