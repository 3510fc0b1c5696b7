#include "lakesync/base/text.h"
#include "lakesync/http/parse.h"
#include "unit/unit.h"

static struct headers headers_of(struct arena *arena, const char *lines)
{
    struct headers headers = {0};
    struct texts parts = text_split(arena, lines, '|');
    EACH(part, &parts) {
        char *value = text_copy(arena, *part);
        const char *name = strsep(&value, "=");
        LIST_ADD(arena, &headers, (struct header){name, value});
    }
    return headers;
}

static void slashes_are_tidied_and_escapes_are_kept(void **state)
{
    const char *cases[][2] = {
        {"/", "/"},           {"//", "/"},        {"//jobs///1/", "/jobs/1"},
        {"/a%2Fb", "/a%2Fb"}, {"/a/?b=//", "/a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct http_request request = {.arena = *state};
        struct error err;
        assert_true(http_parse_target(&request, cases[i][0], &err));
        assert_string_equal(request.path, cases[i][1]);
    }
}

static void the_query_is_decoded_once(void **state)
{
    struct http_request request = {.arena = *state};
    struct error err;

    assert_true(http_parse_target(&request, "/?a=1+2%2B3&&flag&%62=%2541%26=", &err));

    assert_int_equal(request.query.count, 3);
    assert_string_equal(headers_get(&request.query, "a"), "1 2+3");
    assert_string_equal(headers_get(&request.query, "flag"), "");
    assert_string_equal(headers_get(&request.query, "b"), "%41&=");
}

static void a_malformed_target_is_refused(void **state)
{
    const char *targets[] = {"",     "jobs",    "/a%00b",  "/a%0d%0a", "/a%",   "/a\x01",
                             "/%ff", "/?a=%00", "/?a=%zz", "/?a=%c3",  "/?\xff"};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        struct http_request request = {.arena = *state};
        struct error err;
        assert_false(http_parse_target(&request, targets[i], &err));
        assert_int_equal(err.code, ERROR_INVALID_REQUEST);
    }
}

static void plain_framing_is_read(void **state)
{
    struct headers sized = headers_of(*state, "Host=a|content-length=12");
    struct headers chunked = headers_of(*state, "Host=a|Transfer-Encoding=Chunked");
    struct framing framing;
    struct error err;

    assert_true(http_parse_framing(&sized, false, &framing, &err));
    assert_int_equal(framing.declared_size, 12);
    assert_false(framing.is_chunked);
    assert_true(http_parse_framing(&chunked, false, &framing, &err));
    assert_true(framing.is_chunked);
    assert_false(http_parse_framing(&chunked, true, &framing, &err));
    assert_true(http_parse_framing(&(struct headers){0}, true, &framing, &err));
}

static void ambiguous_headers_are_refused(void **state)
{
    const char *cases[][2] = {
        {"Host=a|Content-Length=1|Transfer-Encoding=chunked", "not both"},
        {"Host=a|Content-Length=1|content-length=1", "Content-Length is given twice"},
        {"Host=a|Transfer-Encoding=gzip, chunked", "only be chunked"},
        {"Host=a|Content-Length=+1", "not a number"},
        {"Host=a|Content-Length=99999999999999999999", "not a number"},
        {"Host=a|Content-Length =1", "malformed"},
        {"Host=a|Note=a\rb", "malformed"},
        {"Host=a|Authorization=a|Authorization=b", "Authorization is given twice"},
        {"Host=a|Host=b", "Host is given twice"},
        {"Host=a/b", "Host"},
        {"", "Host"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct headers headers = headers_of(*state, cases[i][0]);
        struct framing framing;
        struct error err;
        assert_false(http_parse_framing(&headers, false, &framing, &err));
        assert_contains(err.message, cases[i][1]);
    }
}

static void a_host_is_a_name_or_an_address_and_a_port(void **state)
{
    const char *valid[] = {"a", "my_app.example.com:443", "127.0.0.1:1", "[::1]", "[::1]:8080"};
    const char *invalid[] = {"",    ":80", "a:",   "a:b", "a:65536", "a:-1",   "a:1:2",
                             "a@b", "a b", "[::1", "[]",  "a]",      "[::1]x", "[host]"};
    for (size_t i = 0; i < COUNT_OF(valid); i++)
        assert_true(host_header_is_valid(valid[i]));
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_false(host_header_is_valid(invalid[i]));
    assert_false(host_header_is_valid(text_format(*state, "%0256d", 0)));
}

static void the_base_url_follows_the_host_and_the_first_proxy(void **state)
{
    const char *cases[][2] = {
        {"Host=a:1", "http://a:1"},
        {"Host=a|X-Forwarded-Proto=HTTPS, http", "https://a"},
        {"Host=a|X-Forwarded-Proto=javascript", "http://a"},
        {"", "http://own:2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct http_request request = {.arena = *state, .headers = headers_of(*state, cases[i][0])};
        assert_string_equal(http_base_url(&request, "own:2"), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(slashes_are_tidied_and_escapes_are_kept),
        TEST(the_query_is_decoded_once),
        TEST(a_malformed_target_is_refused),
        TEST(plain_framing_is_read),
        TEST(ambiguous_headers_are_refused),
        TEST(a_host_is_a_name_or_an_address_and_a_port),
        TEST(the_base_url_follows_the_host_and_the_first_proxy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
