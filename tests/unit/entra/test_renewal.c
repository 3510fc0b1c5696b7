#include "lakesync/entra/renewal.h"
#include "unit/unit.h"

#define NOW_MS (1000 * DAY_MS)

static void assert_plan(int64_t expires_at_ms, int64_t due_in_ms, int64_t expires_in_ms)
{
    struct renewal renewal = renewal_after_grant(expires_at_ms, false, NOW_MS);
    assert_int_equal(renewal.due_at_ms - NOW_MS, due_in_ms);
    assert_int_equal(renewal.expires_at_ms - NOW_MS, expires_in_ms);
}

static void long_and_short_lives_are_renewed_half_way(void **state)
{
    assert_plan(NOW_MS + 2 * HOUR_MS, HOUR_MS, 2 * HOUR_MS);
    assert_plan(NOW_MS + 90 * MINUTE_MS, 85 * MINUTE_MS, 90 * MINUTE_MS);
    assert_plan(NOW_MS + 4 * MINUTE_MS, 2 * MINUTE_MS, 4 * MINUTE_MS);
}

static void a_very_short_life_is_used_to_its_end(void **state)
{
    assert_plan(NOW_MS + 10 * SECOND_MS, RENEWAL_GAP_MS, 10 * SECOND_MS);
}

static void an_expiry_that_is_unknown_past_or_endless_is_bounded(void **state)
{
    assert_plan(0, 150 * SECOND_MS, 5 * MINUTE_MS);
    assert_plan(NOW_MS - HOUR_MS, RENEWAL_GAP_MS, RENEWAL_GAP_MS);
    assert_plan(TIME_NEVER, 12 * HOUR_MS, DAY_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(long_and_short_lives_are_renewed_half_way),
        TEST(a_very_short_life_is_used_to_its_end),
        TEST(an_expiry_that_is_unknown_past_or_endless_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
