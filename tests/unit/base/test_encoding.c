#include "lakesync/base/encoding.h"
#include "unit/unit.h"

static void assert_decodes(struct arena *arena, const char *text, const char *expected)
{
    struct bytes bytes;
    assert_true(base64_decode(arena, text, &bytes));
    assert_int_equal(bytes.size, strlen(expected));
    assert_string_equal((const char *)bytes.data, expected);
}

static void base64_goes_both_ways_in_both_alphabets(void **state)
{
    static const char *const cases[][3] = {
        {"", "", ""},
        {"f", "Zg==", "Zg"},
        {"fo", "Zm8=", "Zm8"},
        {"foo", "Zm9v", "Zm9v"},
        {"\xFB\xFF", "+/8=", "-_8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(base64_encode(*state, bytes_of(cases[i][0])), cases[i][1]);
        assert_string_equal(base64url_encode(*state, bytes_of(cases[i][0])), cases[i][2]);
        assert_decodes(*state, cases[i][1], cases[i][0]);
        assert_decodes(*state, cases[i][2], cases[i][0]);
    }
}

static void broken_base64_is_refused(void **state)
{
    static const char *const texts[] = {
        "Z", "=", "Zg=", "Zg===", "Zg==Zg==", " Zm8", "Zm8\n", "Zm!v"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(base64_decode(*state, texts[i], &(struct bytes){0}));
}

static void percent_encoding_spares_only_unreserved_characters(void **state)
{
    assert_string_equal(url_encode(*state, "aZ9-._~ /+%é"), "aZ9-._~%20%2F%2B%25%C3%A9");
    assert_string_equal(url_decode(*state, "%20%2f+%C3%A9"), " /+é");
    assert_string_equal(url_encode(*state, ""), "");
    assert_string_equal(url_decode(*state, ""), "");
}

static void a_text_longer_than_libcurl_takes_is_encoded_whole(void **state)
{
    size_t size = 8 * MIB + 1;
    char *spaces = memset(arena_alloc(*state, size + 1), ' ', size);

    assert_int_equal(strlen(url_encode(*state, spaces)), 3 * size);
}

static void a_broken_escape_or_a_nul_is_refused(void **state)
{
    static const char *const texts[] = {"%", "a%2", "%zz", "a%00b", "%zz%00a", "%%41"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_null(url_decode(*state, texts[i]));
}

/* The examples of FIPS 180 and RFC 4231. */
static void digests_match_the_standards(void **state)
{
    struct bytes mac =
        hmac_sha256(*state, bytes_of("Jefe"), bytes_of("what do ya want for nothing?"));

    assert_string_equal(base64_encode(*state, sha256(*state, bytes_of("abc"))),
                        "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=");
    assert_string_equal(base64_encode(*state, mac), "W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM=");
}

static void secrets_are_equal_only_in_full(void **state)
{
    assert_true(secret_equal("key", "key"));
    assert_false(secret_equal("key", "key2"));
    assert_false(secret_equal(NULL, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(base64_goes_both_ways_in_both_alphabets),
        TEST(broken_base64_is_refused),
        TEST(percent_encoding_spares_only_unreserved_characters),
        TEST(a_text_longer_than_libcurl_takes_is_encoded_whole),
        TEST(a_broken_escape_or_a_nul_is_refused),
        TEST(digests_match_the_standards),
        TEST(secrets_are_equal_only_in_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
