#include "lakesync/base/text.h"
#include "unit/unit.h"

static void a_buffer_grows_and_stays_terminated(void **state)
{
    struct buffer buffer = {.arena = *state};
    assert_string_equal(buffer_text(&buffer), "");

    for (int i = 0; i < 1000; i++)
        buffer_format(&buffer, "%03d", i);
    buffer_add(&buffer, "xyz", 1);

    assert_int_equal(buffer.size, 3001);
    assert_string_equal(buffer.data + 2994, "998999x");
}

static void null_is_no_text(void **state)
{
    assert_null(text_copy(*state, NULL));
    assert_null(text_trim(*state, NULL));
    assert_null(text_lower(*state, NULL));
    assert_null(text_clip(*state, NULL, 1));
    assert_string_equal(text_or(NULL, "other"), "other");
    assert_false(text_equal(NULL, NULL));
    assert_false(text_equal_nocase(NULL, NULL));
    assert_false(text_starts_with(NULL, ""));
    assert_false(text_starts_with("a", NULL));
    assert_false(text_is_plain(NULL, ""));
    assert_false(text_has_control(NULL));
    assert_false(text_matches("*", NULL));
    assert_false(text_matches(NULL, "a"));
    assert_int_equal(text_split(*state, NULL, ',').count, 0);
    assert_int_equal(utf8_length(NULL), 0);
}

static void splitting_trims_and_drops_empty_parts(void **state)
{
    struct texts parts = text_split(*state, " a ,, b c\t,\n,d,", ',');

    assert_string_equal(texts_join(*state, &parts, "|"), "a|b c|d");
    assert_true(texts_contain(&parts, "d"));
    assert_false(texts_contain(&parts, "D"));
}

static void case_is_ascii_only(void **state)
{
    assert_string_equal(text_lower(*state, "GrÜN"), "grÜn");
    assert_true(text_equal_nocase("Gold", "gOLD"));
    assert_int_equal(text_index((const char *[]){"a", "b", NULL}, "B"), 1);
    assert_int_equal(text_index((const char *[]){"a", "b", NULL}, "c"), -1);
}

static void cutting_never_leaves_half_a_character(void **state)
{
    char stored[4];

    assert_string_equal(text_clip(*state, "a€b", 3), "a");
    assert_string_equal(text_clip(*state, "a€b", 4), "a€");
    text_store(stored, sizeof stored, "ab€");
    assert_string_equal(stored, "ab?");
    text_store(stored, sizeof stored, "\xFFé");
    assert_string_equal(stored, "?é");
}

static void plain_text_has_only_what_is_allowed(void **state)
{
    assert_true(text_is_plain("a-1", "-"));
    assert_false(text_is_plain("a_1", "-"));
    assert_false(text_is_plain("é", "-"));
    assert_false(text_is_plain("", "-"));
    assert_true(text_has_control("a\x7F"));
    assert_false(text_has_control("é a"));
}

static void a_star_matches_any_run(void **state)
{
    assert_true(text_matches("*", ""));
    assert_true(text_matches("TMP_*", "tmp_orders"));
    assert_true(text_matches("*ab*c", "aabxabc"));
    assert_false(text_matches("*.example.com", "example.com"));
    assert_false(text_matches("a*b", "abc"));
    assert_false(text_matches("", "a"));
}

static void an_integer_is_digits_within_bounds(void **state)
{
    static const char *const refused[] = {"", "-", "+1", " 1", "1 ", "1.0", "0x1", "11", "-6"};
    int64_t value = 0;

    assert_true(text_to_integer("-5", -5, 10, &value));
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(text_to_integer(refused[i], -5, 10, &value));
    assert_false(text_to_integer("9223372036854775808", 0, INT64_MAX, &value));
    assert_int_equal(value, -5);
}

static void utf8_is_checked_strictly(void **state)
{
    static const char *const broken[] = {
        "a\x80",     "a\xC0\x80",  "a\xE0\x80\x80", "a\xED\xA0\x80", "a\xF4\x90\x80\x80",
        "a\xE2\x82", "a\xE2(\xAC",
    };
    for (size_t i = 0; i < COUNT_OF(broken); i++)
        assert_int_equal(utf8_valid_size(broken[i], strlen(broken[i])), 1);
    assert_int_equal(utf8_valid_size("aé€\xF4\x8F\xBF\xBF", 10), 10);
    assert_int_equal(utf8_length("aé€\xF4\x8F\xBF\xBF"), 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_buffer_grows_and_stays_terminated),
        TEST(null_is_no_text),
        TEST(splitting_trims_and_drops_empty_parts),
        TEST(case_is_ascii_only),
        TEST(cutting_never_leaves_half_a_character),
        TEST(plain_text_has_only_what_is_allowed),
        TEST(a_star_matches_any_run),
        TEST(an_integer_is_digits_within_bounds),
        TEST(utf8_is_checked_strictly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
