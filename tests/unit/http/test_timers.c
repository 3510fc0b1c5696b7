#include "lakesync/base/time.h"
#include "lakesync/http/timers.h"
#include "unit/unit.h"

static void a_timer_is_taken_once_and_only_when_due(void **state)
{
    struct timers timers = {.arena = *state};
    struct timer timer = {.owner = &timers};

    timers_set(&timers, &timer, 10);

    assert_int_equal(timers_next_at_ms(&timers), 10);
    assert_null(timers_take_due(&timers, 9));
    assert_ptr_equal(timers_take_due(&timers, 10), &timers);
    assert_null(timers_take_due(&timers, TIME_NEVER));
    assert_int_equal(timers_next_at_ms(&timers), TIME_NEVER);
}

static void timers_come_in_order_after_moves_and_cancels(void **state)
{
    struct timers timers = {.arena = *state};
    struct timer all[300] = {0};
    for (size_t i = 0; i < 1000; i++) {
        struct timer *timer = &all[i % COUNT_OF(all)];
        timer->owner = timer;
        timers_set(&timers, timer, (int64_t)(i * 7919 % 503));
    }
    for (size_t i = 0; i < COUNT_OF(all); i += 3)
        timers_cancel(&timers, &all[i]);

    int64_t last_ms = 0;
    for (int i = 0; i < 200; i++) {
        const struct timer *timer = timers_take_due(&timers, TIME_NEVER);
        assert_true(timer->due_at_ms >= last_ms);
        assert_int_not_equal((timer - all) % 3, 0);
        last_ms = timer->due_at_ms;
    }
    assert_null(timers_take_due(&timers, TIME_NEVER));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_timer_is_taken_once_and_only_when_due),
        TEST(timers_come_in_order_after_moves_and_cancels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
