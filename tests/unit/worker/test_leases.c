#include "lakesync/worker/engine.h"
#include "unit/unit.h"

static int64_t read_time(void *now_ms)
{
    return *(int64_t *)now_ms;
}

static void schedule(struct tx *tx, void *unused)
{
    task_schedule(tx, "endpoint", TASK_START, tx->now_ms);
}

static void a_process_that_stalled_does_not_claim_what_it_runs(void **state)
{
    int64_t now_ms = DAY_MS;
    const struct clock clock = {read_time, &now_ms};
    struct error err;
    const struct engine engine = {
        &(struct engine_settings){.retention_ms = DAY_MS},
        store_open((struct store_settings){STORE_IN_MEMORY, &clock}, &err),
        .entropy = &system_entropy};
    struct tick tick = {.room[TASK_START] = 2, .sweep_at_ms = TIME_NEVER};
    assert_true(store_write(engine.store, *state, LAZY, schedule, NULL, &err));
    assert_true(engine_tick(&engine, *state, &tick, &err));
    assert_int_equal(tick.claimed.count, 1);
    assert_true(tick.next_at_ms < now_ms + LEASE_MS);

    tick.to_renew = tick.claimed;
    now_ms += LEASE_MS + SECOND_MS;
    assert_true(engine_tick(&engine, *state, &tick, &err));
    assert_int_equal(tick.claimed.count, 0);

    tick.to_renew = (struct tasks){0};
    now_ms += LEASE_MS;
    assert_true(engine_tick(&engine, *state, &tick, &err));
    assert_int_equal(tick.claimed.count, 1);
    store_close(engine.store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_process_that_stalled_does_not_claim_what_it_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
