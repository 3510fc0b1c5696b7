/* One destination in virtual time, with its state stored between comparisons. */
#include "lakesync/alerts/outbox.h"
#include "lakesync/base/time.h"
#include "unit/unit.h"

#define WAIT_MS (30 * SECOND_MS)
enum { ENDPOINTS = 50 };

static const struct problem rejected = {"credential_rejected", "the secret has expired"};
static const struct problem paused = {"capacity_paused", "the capacity is paused"};

struct scene {
    struct arena *arena;
    int64_t now_ms;
    struct endpoint_statuses statuses;
    struct outbox outbox;
    struct texts messages; /* Those since the last check, each as "0 failing, 1 healthy". */
};

static struct scene scene_new(struct arena *arena)
{
    struct scene scene = {arena, 1000 * DAY_MS};
    for (int i = 0; i < ENDPOINTS; i++)
        LIST_ADD(arena, &scene.statuses, (struct endpoint_status){text_format(arena, "%d", i)});
    return scene;
}

static void apply(struct scene *scene, int index, struct health_event event)
{
    struct endpoint_status *status = &scene->statuses.items[index];
    status->health = health_next(status->health, &event, status->failing_tables, scene->now_ms);
}

static void fail_with(struct scene *scene, int index, struct problem fault)
{
    apply(scene, index, (struct health_event){"job", .fault = fault});
}

static void fail_tables(struct scene *scene, int index, int64_t count)
{
    scene->statuses.items[index].failing_tables = count;
    apply(scene, index, (struct health_event){"job", .clears_fault = true});
}

static void succeed(struct scene *scene, int index)
{
    scene->statuses.items[index].failing_tables = 0;
    apply(scene, index, (struct health_event){"job", .clears_fault = true, .is_success = true});
}

static void watch(struct scene *scene, int index, struct watch_health health)
{
    apply(scene, index, (struct health_event){.watch = &health});
}

/* `rest` is what the other watches say. */
static void end_watch(struct scene *scene, int index, struct watch_health rest)
{
    apply(scene, index, (struct health_event){.watch = &rest, .ends_watch = true});
}

static void compare(struct scene *scene)
{
    struct arena *arena = scene->arena;
    struct changes changes =
        alerts_compare(arena, &scene->outbox.alerts, &scene->statuses, WAIT_MS, scene->now_ms);
    struct texts parts = {0};
    EACH(change, &changes)
        LIST_ADD(arena, &parts,
                 text_format(arena, "%s %s%s", change->status->key,
                             health_names[change->status->health.state],
                             change->is_flapping ? " (flapping)" : ""));
    if (parts.count > 0)
        LIST_ADD(arena, &scene->messages, texts_join(arena, &parts, ", "));
    const char *stored = record_pack(arena, &outbox_shape, &scene->outbox);
    scene->outbox = (struct outbox){0};
    assert_true(record_unpack(arena, &outbox_shape, stored, &scene->outbox));
}

/* Long spans are crossed in larger steps. */
static void pass(struct scene *scene, int64_t span_ms)
{
    int64_t step_ms = max_i64(5 * SECOND_MS, span_ms / 20);
    for (int64_t end_ms = scene->now_ms + span_ms; scene->now_ms < end_ms; scene->now_ms += step_ms)
        compare(scene);
}

/* The messages since the last call, once this much more time has passed. */
static const char *told_in(struct scene *scene, int64_t span_ms)
{
    pass(scene, span_ms);
    const char *told = texts_join(scene->arena, &scene->messages, "; ");
    scene->messages = (struct texts){0};
    return told;
}

static void changes_within_the_wait_share_a_message(void **state)
{
    struct scene scene = scene_new(*state);
    fail_tables(&scene, 0, 1);
    assert_string_equal(told_in(&scene, 25 * SECOND_MS), "");
    watch(&scene, 1, (struct watch_health){true, HEALTH_LATE});
    watch(&scene, 2, (struct watch_health){true, HEALTH_UNKNOWN});
    assert_string_equal(told_in(&scene, 10 * SECOND_MS), "0 failing, 1 late, 2 unknown");
    assert_string_equal(told_in(&scene, 3 * DAY_MS), "");
    succeed(&scene, 0);
    watch(&scene, 1, (struct watch_health){true});
    watch(&scene, 2, (struct watch_health){true});
    assert_string_equal(told_in(&scene, 2 * HOUR_MS), "0 healthy, 1 healthy, 2 healthy");
    assert_int_equal(scene.outbox.alerts.count, 0);
}

static void a_failure_that_ends_within_the_wait_is_not_told(void **state)
{
    struct scene scene = scene_new(*state);
    fail_with(&scene, 0, paused);
    pass(&scene, 20 * SECOND_MS);
    succeed(&scene, 0);
    assert_string_equal(told_in(&scene, HOUR_MS), "");
}

static void one_secret_makes_one_message_and_one_for_its_recovery(void **state)
{
    struct scene scene = scene_new(*state);
    for (int i = 0; i < ENDPOINTS; i++) {
        if (i % 2 == 0)
            fail_with(&scene, i, rejected);
        else
            watch(&scene, i, (struct watch_health){true, HEALTH_UNKNOWN, .trouble = rejected});
        pass(&scene, 20 * SECOND_MS);
    }
    assert_string_equal(told_in(&scene, HOUR_MS), "0 failing, 1 unknown");
    fail_with(&scene, 1, rejected);
    watch(&scene, 3, (struct watch_health){true, HEALTH_LATE, .trouble = rejected});
    assert_string_equal(told_in(&scene, HOUR_MS), "");

    succeed(&scene, 10);
    assert_string_equal(told_in(&scene, HOUR_MS), "10 healthy");
    succeed(&scene, 12);
    succeed(&scene, 0);
    assert_string_equal(told_in(&scene, HOUR_MS), "0 healthy");
}

static void an_old_rejection_does_not_silence_a_new_one(void **state)
{
    struct scene scene = scene_new(*state);
    fail_with(&scene, 0, rejected);
    fail_with(&scene, 1, rejected);
    assert_string_equal(told_in(&scene, MINUTE_MS), "0 failing, 1 failing");
    succeed(&scene, 1);
    assert_string_equal(told_in(&scene, MINUTE_MS), "1 healthy");
    fail_with(&scene, 2, rejected);
    assert_string_equal(told_in(&scene, 2 * DAY_MS), "2 failing");
    fail_with(&scene, 3, rejected);
    assert_string_equal(told_in(&scene, MINUTE_MS), "3 failing");
    scene.statuses.items[4].tenant = "other";
    fail_with(&scene, 4, rejected);
    assert_string_equal(told_in(&scene, MINUTE_MS), "4 failing");
}

static void a_flapping_endpoint_is_told_as_failing_until_it_is_steady(void **state)
{
    struct scene scene = scene_new(*state);
    for (int i = 0; i < 30; i++) {
        fail_tables(&scene, 0, 1);
        pass(&scene, 10 * MINUTE_MS);
        succeed(&scene, 0);
        pass(&scene, 10 * MINUTE_MS);
    }
    assert_string_equal(told_in(&scene, 45 * MINUTE_MS),
                        "0 failing; 0 healthy; 0 failing (flapping)");
    assert_string_equal(told_in(&scene, 2 * HOUR_MS), "0 healthy");
    fail_tables(&scene, 0, 1);
    assert_string_equal(told_in(&scene, MINUTE_MS), "0 failing");
}

static void each_cause_is_told_once_and_more_tables_hourly(void **state)
{
    struct scene scene = scene_new(*state);
    fail_tables(&scene, 0, 1);
    assert_string_equal(told_in(&scene, MINUTE_MS), "0 failing");
    for (int i = 0; i < 3; i++) {
        fail_with(&scene, 0, paused);
        assert_string_equal(told_in(&scene, MINUTE_MS), i == 0 ? "0 failing" : "");
        fail_tables(&scene, 0, 2 + i);
        assert_string_equal(told_in(&scene, MINUTE_MS), "");
    }
    assert_string_equal(told_in(&scene, 5 * HOUR_MS), "0 failing");
}

static void recoveries_that_trickle_in_share_messages(void **state)
{
    struct scene scene = scene_new(*state);
    for (int i = 0; i < 4; i++)
        fail_with(&scene, i, paused);
    told_in(&scene, MINUTE_MS);
    for (int i = 0; i < 4; i++) {
        succeed(&scene, i);
        pass(&scene, MINUTE_MS);
    }
    assert_string_equal(told_in(&scene, 5 * MINUTE_MS),
                        "0 healthy; 1 healthy, 2 healthy, 3 healthy");
}

static void what_is_deleted_forgotten_or_unwatched_has_not_recovered(void **state)
{
    struct scene scene = scene_new(*state);
    watch(&scene, 0, (struct watch_health){true, HEALTH_LATE});
    fail_tables(&scene, 1, 1);
    fail_tables(&scene, 49, 1);
    assert_string_equal(told_in(&scene, MINUTE_MS), "0 late, 1 failing, 49 failing");
    end_watch(&scene, 0, (struct watch_health){0});
    scene.statuses.items[1] =
        (struct endpoint_status){"1", .health = {.is_forgotten = true, .forgotten_at_ms = 1}};
    watch(&scene, 1, (struct watch_health){true}); /* It is back before the next comparison. */
    scene.statuses.count--;
    assert_string_equal(told_in(&scene, 2 * HOUR_MS), "");
    assert_int_equal(scene.outbox.alerts.count, 0);
}

static void after_a_watchs_end_only_a_pass_of_all_tables_is_a_recovery(void **state)
{
    for (enum health_state said = HEALTH_FAILING; said < HEALTH_COUNT; said++) {
        for (int has_other = 0; has_other < 2; has_other++) {
            struct scene scene = scene_new(*state);
            watch(&scene, 0, (struct watch_health){true, said, paused});
            assert_contains(told_in(&scene, MINUTE_MS), health_names[said]);
            end_watch(&scene, 0, (struct watch_health){has_other});
            watch(&scene, 0, (struct watch_health){has_other});
            succeed(&scene, 0);
            assert_string_equal(told_in(&scene, 10 * MINUTE_MS), "");
            apply(&scene, 0,
                  (struct health_event){"job", .is_success = true, .covers_all_tables = true});
            assert_string_equal(told_in(&scene, MINUTE_MS), "0 healthy");
        }
    }
}

static enum callback_status answer(struct scene *scene, enum alert_format format,
                                   struct reply reply)
{
    return outbox_after_attempt(&scene->outbox, format, &reply, (struct moment){scene->now_ms});
}

static int64_t pause_ms(const struct scene *scene)
{
    return outbox_next_at_ms(&scene->outbox, SECOND_MS, scene->now_ms) - scene->now_ms;
}

static void attempts_keep_the_rate_limits_and_retry_after(void **state)
{
    struct scene scene = scene_new(*state);
    scene.outbox.pending = (struct pending_message){"id", "{}", scene.now_ms};
    assert_int_equal(answer(&scene, FORMAT_TEAMS, (struct reply){500}), CALLBACK_PENDING);
    assert_true(pause_ms(&scene) * 25 > 300 * SECOND_MS);
    answer(&scene, FORMAT_SLACK, (struct reply){429, .retry_after_ms = 90 * SECOND_MS});
    assert_int_equal(pause_ms(&scene), 90 * SECOND_MS);
    assert_int_equal(answer(&scene, FORMAT_SLACK, (struct reply){200}), CALLBACK_DELIVERED);
    assert_null(scene.outbox.pending.body);
    assert_int_equal(pause_ms(&scene), SECOND_MS);
}

static void after_a_day_it_gives_up_and_tells_what_is_still_wrong(void **state)
{
    struct scene scene = scene_new(*state);
    fail_with(&scene, 0, rejected);
    assert_string_equal(told_in(&scene, MINUTE_MS), "0 failing");
    scene.outbox.pending = (struct pending_message){"id", "{}", scene.now_ms};
    int64_t made_at_ms = scene.now_ms;
    while (answer(&scene, FORMAT_WEBHOOK, (struct reply){0}) == CALLBACK_PENDING)
        scene.now_ms += pause_ms(&scene);
    assert_in_range(scene.now_ms - made_at_ms, 23 * HOUR_MS, DAY_MS);
    assert_int_equal(pause_ms(&scene), HOUR_MS);
    assert_string_equal(told_in(&scene, MINUTE_MS), "0 failing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(changes_within_the_wait_share_a_message),
        TEST(a_failure_that_ends_within_the_wait_is_not_told),
        TEST(one_secret_makes_one_message_and_one_for_its_recovery),
        TEST(an_old_rejection_does_not_silence_a_new_one),
        TEST(a_flapping_endpoint_is_told_as_failing_until_it_is_steady),
        TEST(each_cause_is_told_once_and_more_tables_hourly),
        TEST(recoveries_that_trickle_in_share_messages),
        TEST(what_is_deleted_forgotten_or_unwatched_has_not_recovered),
        TEST(after_a_watchs_end_only_a_pass_of_all_tables_is_a_recovery),
        TEST(attempts_keep_the_rate_limits_and_retry_after),
        TEST(after_a_day_it_gives_up_and_tells_what_is_still_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
