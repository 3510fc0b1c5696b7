#include "lakesync/base/time.h"
#include "unit/unit.h"

static void times_are_read_in_every_form_that_upstreams_send(void **state)
{
    static const char *const cases[][2] = {
        {"2026-12-25T08:00:00Z", "2026-12-25T08:00:00.000Z"},
        {"2026-12-25T08:00:00.1209999Z", "2026-12-25T08:00:00.120Z"},
        {"2026-12-25T08:00:00.5", "2026-12-25T08:00:00.500Z"},
        {"2026-12-25T08:00:00+05:30", "2026-12-25T02:30:00.000Z"},
        {"2026-12-31T23:00:00.007-02:00", "2027-01-01T01:00:00.007Z"},
        {"2028-02-29T00:00:00Z", "2028-02-29T00:00:00.000Z"},
        {"Fri, 25 Dec 2026 08:00:00 GMT", "2026-12-25T08:00:00.000Z"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t at_ms = 0;
        assert_true(time_parse(cases[i][0], &at_ms));
        struct time_text formatted = time_format(at_ms);
        assert_string_equal(formatted.text, cases[i][1]);
    }
}

static void what_is_no_time_is_refused(void **state)
{
    static const char *const texts[] = {
        NULL,
        "",
        "2026-12-25",
        "2026-02-30T00:00:00Z",
        "2026-12-25T24:00:00Z",
        "2026-12-25T08:00:00.Z",
        "2026-12-25T08:00:00Zx",
        "2026-12-25T08:00:00+5",
        "25 Dec 2026",
        "Fri, 25 Dec 2026 25:00:00 GMT",
        "0001-01-01T00:00:00",
        "1970-01-01T00:00:00Z",
        "9999-12-31T23:59:59Z",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(time_parse(texts[i], &(int64_t){0}));
}

static void a_duration_is_a_number_and_a_unit(void **state)
{
    static const char *const refused[] = {NULL,   "",   "7",   "d",          "-1s",
                                          "1.5h", "1w", "1ms", "9999999999d"};
    int64_t ms = 0;

    assert_true(duration_parse("90s", &ms));
    assert_int_equal(ms, 90000);
    assert_true(duration_parse("7d", &ms));
    assert_int_equal(ms, 604800000);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(duration_parse(refused[i], &ms));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(times_are_read_in_every_form_that_upstreams_send),
        TEST(what_is_no_time_is_refused),
        TEST(a_duration_is_a_number_and_a_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
