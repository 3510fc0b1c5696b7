#include "unit/unit.h"

#include "lakesync/base/time.h"
#include "lakesync/jobs/callback.h"

static void only_listed_hosts_get_callbacks(void **state)
{
    const struct callback_settings settings = {
        .hosts = text_split(*state, "hooks.test,*.example.com", ',')};
    const struct {
        const char *url;
        enum error_code refusal;
    } cases[] = {
        {"https://HOOKS.test/path?sig=secret", ERROR_NONE},
        {"https://a.b.example.com:8443/secret", ERROR_NONE},
        {"https://example.com/secret", ERROR_FORBIDDEN},
        {"https://notexample.com/secret", ERROR_FORBIDDEN},
        {"https://hooks.test.other.test/secret", ERROR_FORBIDDEN},
        {"https://other.test/secret.example.com", ERROR_FORBIDDEN},
        {"https://other.test#secret.example.com", ERROR_FORBIDDEN},
        {"https://hooks.test:secret@other.test/", ERROR_INVALID_REQUEST},
        {"http://hooks.test/secret", ERROR_INVALID_REQUEST},
        {"file:///secret", ERROR_INVALID_REQUEST},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = {0};
        struct callback callback = {CALLBACK_WEBHOOK, cases[i].url};
        assert_int_equal(callback_check(*state, &settings, &callback, &err),
                         cases[i].refusal == ERROR_NONE);
        assert_int_equal(err.code, cases[i].refusal);
        assert_null(strstr(err.message, "secret"));
    }
}

static void a_silent_receiver_is_tried_ever_more_rarely_for_a_day(void **state)
{
    struct callback callback = {CALLBACK_SIGNED, "https://hooks.test/"};
    int64_t now_ms = 0;
    int64_t wait_ms = 0;
    for (;;) {
        int64_t next_at_ms = callback_after_attempt(&callback, &(struct reply){0}, 0, now_ms, 0);
        if (callback.status != CALLBACK_PENDING)
            break;
        assert_in_range(next_at_ms - now_ms, max_i64(wait_ms, SECOND_MS), HOUR_MS);
        wait_ms = next_at_ms - now_ms;
        now_ms = next_at_ms;
    }
    assert_int_equal(callback.status, CALLBACK_ABANDONED);
    assert_in_range(now_ms, 23 * HOUR_MS, DAY_MS);
    assert_null(callback.url);
}

static void retry_after_is_heeded(void **state)
{
    struct callback callback = {CALLBACK_SIGNED};
    assert_int_equal(
        callback_after_attempt(&callback, &(struct reply){429, .retry_after_ms = 9000}, 0, 0, 7),
        9000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_listed_hosts_get_callbacks),
        TEST(a_silent_receiver_is_tried_ever_more_rarely_for_a_day),
        TEST(retry_after_is_heeded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
