#include "lakesync/entra/renewal.h"

#define EARLY_MS (5 * MINUTE_MS)
#define LONG_LIFE_MS (2 * HOUR_MS)

static int64_t lifetime_ms(int64_t expires_at_ms, int64_t now_ms)
{
    if (expires_at_ms == 0)
        return EARLY_MS;
    /* A new token that has already expired means that our clock is wrong. Use it for a while. */
    if (expires_at_ms <= now_ms)
        return RENEWAL_GAP_MS;
    return min_i64(expires_at_ms - now_ms, DAY_MS);
}

struct renewal renewal_after_grant(int64_t expires_at_ms, bool is_same_token, int64_t now_ms)
{
    int64_t life_ms = lifetime_ms(expires_at_ms, now_ms);
    int64_t early_ms = life_ms >= LONG_LIFE_MS ? life_ms / 2 : min_i64(EARLY_MS, life_ms / 2);
    return (struct renewal){
        .expires_at_ms = now_ms + life_ms,
        .due_at_ms = now_ms + max_i64(life_ms - early_ms, RENEWAL_GAP_MS),
        .no_renewal_before_ms = is_same_token ? now_ms + RENEWAL_GAP_MS : 0,
    };
}

struct renewal renewal_after_failure(struct renewal renewal, int64_t now_ms)
{
    renewal.due_at_ms = now_ms + RENEWAL_GAP_MS;
    return renewal;
}

struct renewal renewal_after_rejection(struct renewal renewal, int64_t now_ms)
{
    if (now_ms >= renewal.no_renewal_before_ms)
        return (struct renewal){0};
    renewal.due_at_ms = renewal.no_renewal_before_ms;
    return renewal;
}
