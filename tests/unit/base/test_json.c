#include "lakesync/base/json.h"
#include "lakesync/base/text.h"
#include "unit/unit.h"

static const cJSON *parse(struct arena *arena, const char *text)
{
    const cJSON *value = json_parse(arena, text, strlen(text), &(struct error){0});
    assert_non_null(value);
    return value;
}

static void assert_refused(struct arena *arena, const char *text, const char *reason)
{
    struct error err;
    assert_null(json_parse(arena, text_copy(arena, text), strlen(text), &err));
    assert_int_equal(err.code, ERROR_INVALID_JSON);
    assert_contains(err.message, reason);
}

static const char *repeat(struct arena *arena, const char *text, size_t count)
{
    struct buffer repeated = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        buffer_add_text(&repeated, text);
    return buffer_text(&repeated);
}

static const char *nested(struct arena *arena, size_t depth)
{
    return text_format(arena, "%s%s", repeat(arena, "[", depth), repeat(arena, "]", depth));
}

static void what_is_not_utf8_is_refused(void **state)
{
    assert_refused(*state, "\"\xFF\"", "not UTF-8");
    assert_refused(*state, "\"\\ud800\"", "unexpected");
    assert_string_equal(parse(*state, "\"\\ud83d\\ude00\"")->valuestring, "\xF0\x9F\x98\x80");
}

static void a_duplicate_member_is_refused_at_any_depth(void **state)
{
    assert_refused(*state, "{\"a\":1,\"b\":2,\"\\u0061\":3}", "\"a\" appears twice");
    assert_refused(*state, "[{\"x\":1},{\"y\":{\"b\":1,\"b\":1}}]", "\"b\" appears twice");
    parse(*state, "{\"a\":{\"a\":1},\"A\":[{\"a\":1},{\"a\":1}]}");
}

static void trailing_text_is_refused(void **state)
{
    struct error err;

    assert_refused(*state, "{} x", "unexpected text");
    assert_refused(*state, "{}{}", "unexpected text");
    assert_null(json_parse(*state, "{}\0x", 4, &err));
    assert_contains(err.message, "a NUL byte");
    parse(*state, " {} \r\n");
}

static void a_string_is_never_cut_short(void **state)
{
    assert_refused(*state, "\"a\\u0000b\"", "\\u0000");
    assert_refused(*state, "\"a\\uzzzzb\"", "four hex digits");
    assert_string_equal(parse(*state, "\"\\\\u0000\"")->valuestring, "\\u0000");
}

static void every_cut_off_text_is_refused(void **state)
{
    const char *whole = "{\"a\\\"\":[1,true,\"\\u00e9\\\\\"]}";
    for (size_t size = 0; size < strlen(whole); size++)
        assert_refused(*state, text_clip(*state, whole, size), "at line 1");
}

static void an_error_gives_its_place_in_characters_and_bytes(void **state)
{
    const char *text = "{\n \"é\": True}";
    struct error err;
    struct json_failure failure;

    assert_null(json_parse_at(*state, text, strlen(text), &failure, &err));
    assert_string_equal(err.message, "unexpected text at line 2, column 7");
    assert_string_equal(text + failure.offset, "True}");
    assert_int_equal(failure.kind, JSON_BAD_SYNTAX);
}

static void depth_and_count_are_limited_outside_strings(void **state)
{
    parse(*state, nested(*state, JSON_DEPTH_MAX));
    parse(*state, text_format(*state, "\"\\\"%s\"", nested(*state, 100)));
    assert_refused(*state, nested(*state, JSON_DEPTH_MAX + 1), "nesting");
    assert_refused(*state, nested(*state, 100000), "nesting");
    assert_refused(*state, text_format(*state, "[%s0]", repeat(*state, "0,", JSON_VALUES_MAX)),
                   "million");
}

static void a_wide_object_is_walked_in_order(void **state)
{
    struct buffer text = {.arena = *state};
    for (int i = 0; i < 40000; i++)
        buffer_format(&text, "%c\"m%d\":%d", i == 0 ? '{' : ',', i, i);
    buffer_add_text(&text, "}");

    int count = 0;
    JSON_EACH(member, parse(*state, text.data))
        assert_int_equal(member->valueint, count++);
    assert_int_equal(count, 40000);
}

static void members_are_found_by_exact_name_and_kind(void **state)
{
    const cJSON *object = parse(*state, "{\"Id\":\"x\",\"none\":null,\"number\":1}");

    assert_string_equal(json_text(object, "Id"), "x");
    assert_null(json_get(object, "id"));
    assert_null(json_get(object, "none"));
    assert_null(json_text(object, "number"));
    assert_null(json_get(parse(*state, "[1]"), "Id"));
    assert_null(json_get(NULL, "Id"));
}

static void large_integers_are_printed_exactly(void **state)
{
    cJSON *object = json_object(*state);
    json_add_integer(object, "a", 1000000000000000);
    json_add_integer(object, "b", INT64_MAX);
    json_add_integer(object, "c", INT64_MIN);
    json_add_integer(object, "d", 0);

    assert_string_equal(json_print(*state, object),
                        "{\"a\":1000000000000000,\"b\":9223372036854775807,"
                        "\"c\":-9223372036854775808,\"d\":0}");
}

static void an_integer_is_read_exactly_or_not_at_all(void **state)
{
    static const char *const refused[] = {"1.5",    "-1",  "1e999", "9007199254740993",
                                          "\"1x\"", "true"};
    int64_t value = 0;

    assert_true(json_to_integer(parse(*state, "5000000000"), 0, INT64_MAX, &value));
    assert_int_equal(value, 5000000000);
    assert_true(json_to_integer(parse(*state, "\"600\""), 0, 600, &value));
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(json_to_integer(parse(*state, refused[i]), 0, INT64_MAX, &value));
    assert_false(json_to_integer(NULL, 0, 1, &value));
    assert_int_equal(value, 600);
}

static void a_boolean_may_be_text(void **state)
{
    bool value = false;

    assert_true(json_to_bool(parse(*state, "\"True\""), &value) && value);
    assert_true(json_to_bool(parse(*state, "false"), &value) && !value);
    assert_false(json_to_bool(parse(*state, "1"), &value));
    assert_false(json_to_bool(NULL, &value));
}

static void what_is_absent_is_written_as_null(void **state)
{
    cJSON *object = json_object(*state);
    json_add_text(object, "text", NULL);
    json_add_time(object, "time", 0);

    assert_string_equal(json_print(*state, object), "{\"text\":null,\"time\":null}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(what_is_not_utf8_is_refused),
        TEST(a_duplicate_member_is_refused_at_any_depth),
        TEST(trailing_text_is_refused),
        TEST(a_string_is_never_cut_short),
        TEST(every_cut_off_text_is_refused),
        TEST(an_error_gives_its_place_in_characters_and_bytes),
        TEST(depth_and_count_are_limited_outside_strings),
        TEST(a_wide_object_is_walked_in_order),
        TEST(members_are_found_by_exact_name_and_kind),
        TEST(large_integers_are_printed_exactly),
        TEST(an_integer_is_read_exactly_or_not_at_all),
        TEST(a_boolean_may_be_text),
        TEST(what_is_absent_is_written_as_null),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
