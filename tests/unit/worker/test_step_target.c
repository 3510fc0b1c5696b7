#include "lakesync/store/jobs.h"
#include "lakesync/store/lifecycle.h"
#include "lakesync/store/query.h"
#include "lakesync/worker/engine.h"
#include "lakesync/worker/item_cache.h"
#include "unit/unit.h"

static bool forbid(void *self, struct arena *arena, const struct call *call,
                   struct reply *out_reply, struct error *err)
{
    out_reply->status = 403;
    return true;
}

static int64_t fixed_time(void *self)
{
    return DAY_MS;
}

static void accept_two_targets(struct tx *tx, void *unused)
{
    static const char body[] = "{\"targets\": [{\"workspace\": \"w\", \"lakehouse\": \"a\"},"
                               " {\"workspace\": \"w\", \"lakehouse\": \"b\"}]}";
    struct sync_request request;
    assert_true(request_parse(tx->arena, body, strlen(body), &request, tx->err));
    struct job job = job_new(tx->arena, &request, "caller", tx->now_ms, &system_entropy);
    struct targets targets = job_make_targets(tx->arena, &job, &request.targets);
    assert_true(job_accept(tx, &job, &targets, tx->err));
}

static void count_unfinished(struct tx *tx, void *out)
{
    *(int64_t *)out = jobs_count_unfinished(tx);
}

static void a_late_step_of_a_finished_target_leaves_the_job_running(void **state)
{
    const struct clock clock = {fixed_time};
    const struct credential_settings credential = {
        .kind = CREDENTIAL_TOKEN, .fabric_token = "token", .fabric_scope = "scope"};
    const struct engine_settings settings = {
        .fabric_url = "http://127.0.0.1", .fabric_scope = "scope", .quota_per_minute = 200};
    struct arena *arena = *state;
    struct error err;
    struct engine engine = {
        &settings, store_open((struct store_settings){STORE_IN_MEMORY, &clock}, &err),
        .transport = {forbid}, .entropy = &system_entropy, .item_cache = item_cache_new()};
    engine.tokens = tokens_new(&credential, &engine.transport, &clock, &err);
    struct tick tick = {.room[TASK_TARGET] = 1};
    assert_true(store_write(engine.store, arena, LAZY, accept_two_targets, NULL, &err));
    assert_true(engine_tick(&engine, arena, &tick, &err));
    assert_int_equal(tick.claimed.count, 1);

    engine_run(&engine, tick.claimed.items);
    engine_run(&engine, tick.claimed.items);

    int64_t unfinished = 0;
    assert_true(store_read(engine.store, arena, count_unfinished, &unfinished, &err));
    assert_int_equal(unfinished, 1);
    tokens_free(engine.tokens);
    item_cache_free(engine.item_cache);
    store_close(engine.store);
}

/* Each is so large that one write ends only one. */
static void accept_overdue_jobs(struct tx *tx, void *unused)
{
    for (int i = 0; i < 2; i++)
        accept_two_targets(tx, NULL);
    SEND(tx, "UPDATE jobs SET deadline_at = $1", sql_integer(tx->now_ms));
    SEND(tx, "UPDATE targets SET size = $1", sql_integer(MIB));
    task_schedule(tx, "endpoint", TASK_START, tx->now_ms);
}

static void assert_one_job_is_left_untouched(struct tx *tx, void *unused)
{
    assert_int_equal(jobs_count_unfinished(tx), 1);
    assert_int_equal(tx_ask(tx, "SELECT 1 FROM jobs WHERE status = 'queued'").count, 1);
}

static void overdue_jobs_take_no_step_and_hold_up_no_other_task(void **state)
{
    const struct clock clock = {fixed_time};
    struct error err;
    const struct engine engine = {
        &(struct engine_settings){0},
        store_open((struct store_settings){STORE_IN_MEMORY, &clock}, &err),
        .entropy = &system_entropy};
    struct tick tick = {.room = {[TASK_START] = 1, [TASK_TARGET] = 4}, .sweep_at_ms = TIME_NEVER};
    assert_true(store_write(engine.store, *state, LAZY, accept_overdue_jobs, NULL, &err));

    assert_true(engine_tick(&engine, *state, &tick, &err));
    EACH(task, &tick.claimed)
        engine_run(&engine, task);

    assert_int_equal(tick.claimed.count, 5);
    assert_true(store_read(engine.store, *state, assert_one_job_is_left_untouched, NULL, &err));
    store_close(engine.store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_late_step_of_a_finished_target_leaves_the_job_running),
        TEST(overdue_jobs_take_no_step_and_hold_up_no_other_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
