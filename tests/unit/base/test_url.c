#include "lakesync/base/url.h"
#include "unit/unit.h"

static struct url parse(struct arena *arena, const char *text)
{
    struct url url;
    assert_true(url_parse(arena, text, &url));
    return url;
}

static bool is_private(struct arena *arena, const char *text)
{
    struct url url = parse(arena, text);
    return url_is_private(&url);
}

static void a_url_gives_its_host_and_query(void **state)
{
    struct url url = parse(*state, "HTTPS://Fabric.Test:8443/a?b=c#d");

    assert_true(url.is_https);
    assert_string_equal(url.host, "fabric.test");
    assert_string_equal(url.query, "b=c");
    assert_null(parse(*state, "http://a.test").query);
    assert_string_equal(parse(*state, "http://a.test#@b.test").host, "a.test");
}

static void only_absolute_web_urls_without_a_user_are_taken(void **state)
{
    static const char *const texts[] = {
        NULL,
        "",
        "a.test/b",
        "/b",
        "https://",
        "ftp://a.test",
        "file:///a",
        "https://me:pw@a.test",
        "https://a.test@b.test",
        "https://a.test/b c",
        "https://a.test/\r\nX: 1",
        "https://a.test:99999",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(url_parse(*state, texts[i], &(struct url){0}));
}

static void plain_http_is_private_only_on_loopback(void **state)
{
    assert_true(is_private(*state, "https://a.test"));
    assert_true(is_private(*state, "http://LOCALHOST:1"));
    assert_true(is_private(*state, "http://127.8.9.10"));
    assert_true(is_private(*state, "http://[::1]:1"));
    assert_false(is_private(*state, "http://127.0.0.1.a.test"));
    assert_false(is_private(*state, "http://localhost.a.test"));
    assert_false(is_private(*state, "http://192.0.2.1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_url_gives_its_host_and_query),
        TEST(only_absolute_web_urls_without_a_user_are_taken),
        TEST(plain_http_is_private_only_on_loopback),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
