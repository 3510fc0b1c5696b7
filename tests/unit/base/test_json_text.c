#include <string.h>

#include "unit/unit.h"

#include "lakesync/base/json.h"
#include "lakesync/base/json_text.h"

static struct json_spans split(struct arena *arena, const char *json)
{
    return json_split(arena, (struct json_span){json, strlen(json)});
}

static void text_with_any_character_stays_one_value(void **state)
{
    struct arena *arena = arena_new();
    for (int c = 1; c < 128; c++) {
        const char *text = text_format(arena, "%cé%c", c, c);
        struct buffer out = {.arena = arena};
        json_write_raw(&out, "[");
        json_write_text(&out, text);
        json_write_integer(&out, INT64_MIN);
        buffer_add_text(&out, "]");
        struct error err;
        const cJSON *array = json_parse(arena, out.data, out.size, &err);
        assert_string_equal(cJSON_GetStringValue(json_first(array)), text);
        struct json_spans elements = split(arena, out.data);
        assert_int_equal(elements.count, 2);
        assert_true(json_span_is(elements.items[1], "-9223372036854775808"));
    }
    arena_free(arena);
}

static void only_the_outer_members_are_found(void **state)
{
    struct arena *arena = arena_new();
    struct json_spans members = split(arena, "{\"ab\":{\"a\":1,\"c\":2},\"a\":[3,4]}");
    assert_true(json_span_is(json_span_get(&members, "a"), "[3,4]"));
    assert_int_equal(json_span_get(&members, "c").size, 0);
    const char *const without_parts[] = {"", "[]", "12", "\"a,b\"", "[1,2", "[1,\"\\", "[1]2", "]"};
    for (size_t i = 0; i < COUNT_OF(without_parts); i++)
        assert_int_equal(split(arena, without_parts[i]).count, 0);
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_with_any_character_stays_one_value),
        cmocka_unit_test(only_the_outer_members_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
