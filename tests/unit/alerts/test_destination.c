#include "lakesync/alerts/destination.h"
#include "unit/unit.h"

static bool parse(struct arena *arena, const char *url, struct destinations *out)
{
    const char *text = text_format(arena, "[{\"url\": \"%s\", \"format\": \"teams\"}]", url);
    return destinations_parse(arena, text, out, &(struct error){0});
}

static void a_url_is_kept_as_written_and_gives_the_id(void **state)
{
    static const char url[] = "https://a.example:443/invoke?sp=%2Ftriggers%2Frun&sig=x";
    struct destinations first;
    struct destinations second;
    assert_true(parse(*state, url, &first));
    assert_string_equal(first.items->url, url);
    assert_true(parse(*state, url, &second));
    assert_non_null(destinations_find(&second, first.items->id));
    assert_true(parse(*state, "https://a.example:443/invoke?sp=%2Ftriggers%2Frun&sig=y", &second));
    assert_null(destinations_find(&second, first.items->id));
}

static void plain_http_is_only_for_loopback(void **state)
{
    struct destinations destinations;
    assert_true(parse(*state, "http://127.0.0.1/hook", &destinations));
    assert_false(parse(*state, "http://a.example/hook", &destinations));
    assert_false(parse(*state, "https://user:password@a.example/hook", &destinations));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_url_is_kept_as_written_and_gives_the_id),
        TEST(plain_http_is_only_for_loopback),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
