#include "lakesync/store/jobs.h"
#include "lakesync/store/lifecycle.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_late_step_of_a_finished_target_leaves_the_job_running),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
