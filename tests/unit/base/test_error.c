#include "lakesync/base/error.h"
#include "lakesync/base/text.h"
#include "unit/unit.h"

static void a_new_error_may_quote_the_old_one_and_keeps_nothing_else(void **state)
{
    struct error err = {.fault = FAULT_BUSY, .retry_at_ms = 1, .message = "old"};

    assert_false(FAIL(&err, ERROR_TIMEOUT, "after %s", err.message));

    assert_string_equal(err.message, "after old");
    assert_string_equal(error_code_name(err.code), "timeout");
    assert_contains(err.hint, "timeout_seconds");
    assert_int_equal(err.fault, FAULT_LASTING);
    assert_int_equal(err.retry_at_ms, 0);
}

static void a_prefix_keeps_the_rest_and_the_message_stays_utf8(void **state)
{
    struct error err = {.fault = FAULT_BUSY};

    for (int i = 0; i < 200; i++)
        error_prefix(&err, "%s", "€€");

    assert_int_equal(err.fault, FAULT_BUSY);
    assert_true(text_starts_with(err.message, "€€: €€: "));
    assert_int_equal(utf8_valid_size(err.message, strlen(err.message)), sizeof err.message - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_new_error_may_quote_the_old_one_and_keeps_nothing_else),
        TEST(a_prefix_keeps_the_rest_and_the_message_stays_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
