#include "unit/unit.h"

#include "lakesync/store/steady_clock.h"

#define START_MS (20000 * DAY_MS)

/* A machine whose date can be set, and a database that holds the correction. */
struct world {
    int64_t monotonic_ms;
    int64_t date_ms;
    int64_t correction;
};

static void pass(struct world *world, int64_t duration_ms)
{
    world->monotonic_ms += duration_ms;
    world->date_ms += duration_ms;
}

/* What a write does. Gives its time. */
static int64_t write_with(struct steady_clock *clock, struct world *world)
{
    steady_clock_observe(clock, (struct clock_reading){world->date_ms, world->monotonic_ms,
                                                       world->monotonic_ms, world->correction});
    world->correction = clock->stored_correction = clock->correction;
    return steady_clock_read(clock, world->monotonic_ms);
}

static struct steady_clock start(struct world *world)
{
    struct steady_clock clock = {0};
    steady_clock_observe(
        &clock, (struct clock_reading){world->date_ms, world->monotonic_ms, world->monotonic_ms});
    steady_clock_resume(&clock, world->correction, world->monotonic_ms);
    write_with(&clock, world);
    return clock;
}

static void after_a_step_it_keeps_its_pace_and_meets_the_date_again(void **state)
{
    static const int64_t steps_ms[] = {-5 * SECOND_MS, -10 * MINUTE_MS, 10 * MINUTE_MS, -DAY_MS};
    for (size_t i = 0; i < COUNT_OF(steps_ms); i++) {
        struct world world = {.date_ms = START_MS};
        struct steady_clock clock = start(&world);
        world.date_ms += steps_ms[i];
        int64_t now_ms = write_with(&clock, &world);
        assert_int_equal(now_ms, START_MS);
        for (int64_t minute = 0; minute < 21 * DAY_MS / MINUTE_MS; minute++) {
            pass(&world, MINUTE_MS);
            int64_t before_ms = now_ms;
            now_ms = write_with(&clock, &world);
            assert_in_range(now_ms - before_ms, 57 * SECOND_MS, 63 * SECOND_MS);
        }
        assert_int_equal(now_ms, world.date_ms);
    }
}

static void after_a_small_step_back_it_stands_still(void **state)
{
    struct world world = {.date_ms = START_MS};
    struct steady_clock clock = start(&world);
    world.date_ms -= 100;
    assert_int_equal(write_with(&clock, &world), START_MS);
    pass(&world, 150);
    assert_int_equal(write_with(&clock, &world), START_MS + 50);
}

static void a_date_that_was_far_behind_is_mended_at_once(void **state)
{
    struct world world = {.date_ms = DAY_MS};
    struct steady_clock clock = start(&world);
    world.date_ms = START_MS;
    assert_int_equal(write_with(&clock, &world), START_MS);
}

static void a_slow_answer_is_no_step(void **state)
{
    struct world world = {.date_ms = START_MS};
    struct steady_clock clock = start(&world);
    steady_clock_observe(&clock, (struct clock_reading){START_MS + SECOND_MS, 0, 9 * SECOND_MS});
    assert_int_equal(clock.correction, 0);
    assert_int_equal(steady_clock_read(&clock, 9 * SECOND_MS), START_MS + 9 * SECOND_MS);
}

static void replicas_agree_whenever_they_started(void **state)
{
    for (int64_t step_ms = -10 * MINUTE_MS; step_ms <= 10 * MINUTE_MS; step_ms += 20 * MINUTE_MS) {
        struct world world = {.date_ms = START_MS};
        struct steady_clock first = start(&world);
        struct steady_clock second = start(&world);
        world.date_ms += step_ms;
        write_with(&first, &world);
        pass(&world, SECOND_MS);
        write_with(&second, &world);
        struct steady_clock late = start(&world);
        pass(&world, MINUTE_MS);
        int64_t now_ms = write_with(&first, &world);
        assert_in_range(now_ms - START_MS, 57 * SECOND_MS, 65 * SECOND_MS);
        assert_int_equal(write_with(&second, &world), now_ms);
        assert_int_equal(write_with(&late, &world), now_ms);
    }
}

static void a_replica_that_was_paused_takes_nobody_back(void **state)
{
    struct world world = {.date_ms = START_MS};
    struct steady_clock awake = start(&world);
    struct steady_clock paused = start(&world);
    pass(&world, 5 * MINUTE_MS);
    paused.source_lead_ms -= 5 * MINUTE_MS; /* Its monotonic clock missed them. */
    write_with(&paused, &world);
    assert_int_equal(write_with(&awake, &world), world.date_ms);
    assert_int_equal(write_with(&paused, &world), world.date_ms);
}

static void a_start_drops_a_large_correction_only_if_nobody_else_runs(void **state)
{
    struct world world = {.date_ms = START_MS + DAY_MS};
    struct steady_clock running = start(&world);
    world.date_ms = START_MS;
    write_with(&running, &world);
    struct steady_clock restarted = start(&world);
    assert_int_equal(write_with(&restarted, &world), START_MS);
    assert_int_equal(write_with(&running, &world), START_MS + DAY_MS);
    assert_int_equal(write_with(&restarted, &world), START_MS + DAY_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(after_a_step_it_keeps_its_pace_and_meets_the_date_again),
        cmocka_unit_test(after_a_small_step_back_it_stands_still),
        cmocka_unit_test(a_date_that_was_far_behind_is_mended_at_once),
        cmocka_unit_test(a_slow_answer_is_no_step),
        cmocka_unit_test(replicas_agree_whenever_they_started),
        cmocka_unit_test(a_replica_that_was_paused_takes_nobody_back),
        cmocka_unit_test(a_start_drops_a_large_correction_only_if_nobody_else_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
