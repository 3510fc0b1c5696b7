/* When to poll, and whether the quota has room for a call. */
#pragma once
#include "lakesync/tables/past_runs.h"

enum poll_mode { POLL_ADAPTIVE, POLL_RETRY_AFTER };
extern const char *const poll_mode_names[];

/* When a refresh is likely to end, counted from its sending. All zero without history. */
struct forecast {
    int64_t from_ms;
    int64_t to_ms;
};

struct forecast pacing_forecast(const struct past_runs *runs, bool is_full);

/* The wait before the next poll: at least a second, and no longer than `retry_after_ms`. */
int64_t pacing_poll_wait_ms(enum poll_mode mode, struct forecast forecast, int64_t elapsed_ms,
                            int64_t retry_after_ms);

/* A call can reach Fabric a little after it was allowed, so the window is longer than a minute. */
enum { BUDGET_WINDOW_SECONDS = 63 };

/* The calls of one tenant in one of Fabric's quota buckets. Starts zeroed. */
struct budget {
    int64_t blocked_until_ms;
    int64_t newest_second;
    int64_t calls[BUDGET_WINDOW_SECONDS]; /* By age in seconds, the newest first. */
};

/* Counts a call and gives 0, or gives the time at which to ask again. An optional call, such as a
 * poll sooner than Fabric suggested, may use only half of the budget. */
int64_t budget_take(struct budget *budget, int64_t per_minute, bool is_optional, int64_t now_ms);
