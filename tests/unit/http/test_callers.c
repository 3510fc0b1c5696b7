#include "lakesync/base/encoding.h"
#include "lakesync/http/callers.h"
#include "unit/unit.h"

#define KEY "sixteen:chars-ok"

static void release(void *callers)
{
    callers_free(callers);
}

static const struct caller *identify(struct arena *arena, struct caller_settings settings,
                                     const char *name, const char *value)
{
    struct error err;
    struct callers *callers = callers_new(&settings, &err);
    assert_non_null(callers);
    arena_defer(arena, release, callers);
    struct http_request request = {.arena = arena};
    LIST_ADD(arena, &request.headers, (struct header){name, value});
    return callers_identify(callers, &request, &err);
}

static const char *basic(struct arena *arena, const char *pair)
{
    return text_format(arena, "Basic %s", base64_encode(arena, bytes_of(pair)));
}

static void the_key_is_taken_in_three_ways(void **state)
{
    const struct header ways[] = {{"Authorization", "Bearer " KEY},
                                  {"authorization", "bearer  " KEY " "},
                                  {"X-API-Key", KEY},
                                  {"Authorization", basic(*state, "anyone:" KEY)}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const struct caller *caller =
            identify(*state, (struct caller_settings){.api_key = KEY}, ways[i].name, ways[i].value);
        assert_string_equal(caller ? caller->name : "nobody", "admin");
    }
}

static void anything_else_proves_nobody_even_on_loopback(void **state)
{
    struct caller_settings settings = {KEY, .allow_anonymous = true, .on_loopback = true};
    const char *values[] = {"",        "Bearer",       "Bearer ",
                            (KEY),     ("Bearer" KEY), ("Bearer " KEY "x"),
                            "Basic !", "Basic ",       basic(*state, KEY)};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        assert_null(identify(*state, settings, "Authorization", values[i]));
    assert_null(identify(*state, settings, "X-API-Key", "sixteen:chars-o"));
}

static void without_a_key_only_loopback_may_do_everything(void **state)
{
    const struct caller *near =
        identify(*state, (struct caller_settings){.on_loopback = true}, "Host", "a");
    const struct caller *far =
        identify(*state, (struct caller_settings){.allow_anonymous = true}, "Host", "a");

    assert_string_equal(near->name, "anonymous");
    assert_true(near->permissions & ALLOW_RECREATE);
    assert_int_equal(far->permissions, ALLOW_SYNC | ALLOW_READ_ALL);
    assert_false(far->any_tenant);
    assert_true(texts_contain(&far->tenants, ""));
}

static void unsafe_settings_are_refused_by_name(void **state)
{
    struct error err;

    assert_null(callers_new(&(struct caller_settings){0}, &err));
    assert_contains(err.message, "LAKESYNC_ALLOW_ANONYMOUS");
    assert_null(callers_new(&(struct caller_settings){.api_key = "fifteen-letters"}, &err));
    assert_contains(err.message, "LAKESYNC_API_KEY must have at least 16");
    assert_null(callers_new(&(struct caller_settings){.api_key = KEY "\n"}, &err));
    assert_contains(err.message, "LAKESYNC_API_KEY has a control character");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_key_is_taken_in_three_ways),
        TEST(anything_else_proves_nobody_even_on_loopback),
        TEST(without_a_key_only_loopback_may_do_everything),
        TEST(unsafe_settings_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
