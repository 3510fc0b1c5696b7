#include "lakesync/base/time.h"
#include "lakesync/entra/claims.h"
#include "lakesync/entra/jwt.h"
#include "unit/unit.h"

#define GUID "7e4a4700-0000-4000-8000-000000000001"
#define HEADER "{\"alg\":\"RS256\",\"kid\":\"k\"}"

static const char *token(struct arena *arena, const char *header, const char *claims,
                         const char *tail)
{
    return text_format(arena, "%s.%s%s", base64url_encode(arena, bytes_of(header)),
                       base64url_encode(arena, bytes_of(claims)), tail);
}

static void the_signed_part_ends_at_the_second_dot(void **state)
{
    struct jwt jwt;
    struct error err;

    assert_true(jwt_parse(*state, token(*state, HEADER, "{}", ".c2ln"), &jwt, &err));
    assert_string_equal(jwt.key_id, "k");
    assert_string_equal((const char *)jwt.signed_part.data, token(*state, HEADER, "{}", ""));
    assert_string_equal((const char *)jwt.signature.data, "sig");
}

static void anything_but_the_plain_compact_form_is_refused(void **state)
{
    const char *const cases[][3] = {
        {HEADER, "{}", ""},
        {HEADER, "{}", "."},
        {HEADER, "{}", ".c2ln.c2ln"},
        {HEADER, "{}", ".c2k="},
        {HEADER, "[]", ".c2ln"},
        {HEADER, "{\"aud\":1,\"aud\":2}", ".c2ln"},
        {HEADER, text_format(*state, "{%*s}", (int)JWT_SIZE_MAX, ""), ".c2ln"},
        {"{\"alg\":\"none\",\"kid\":\"k\"}", "{}", ".c2ln"},
        {"{\"alg\":\"RS256\"}", "{}", ".c2ln"},
        {"{\"alg\":\"RS256\",\"kid\":\"k\",\"crit\":[\"x\"]}", "{}", ".c2ln"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct jwt jwt;
        struct error err;
        const char *text = token(*state, cases[i][0], cases[i][1], cases[i][2]);
        assert_false(jwt_parse(*state, text, &jwt, &err));
        assert_int_equal(err.code, ERROR_UNAUTHORIZED);
    }
}

static bool is_valid_at(struct arena *arena, int64_t now_ms)
{
    const char *text = "{\"iss\":\"https://entra.test/" GUID "/v2.0\",\"tid\":\"" GUID "\","
                       "\"oid\":\"" GUID "\",\"aud\":\"us\",\"nbf\":3600,\"exp\":7200}";
    const char *audience = "us";
    struct claim_rules rules = {{&audience, 1}, GUID, "https://entra.test"};
    struct principal principal;
    struct error err;
    const cJSON *claims = json_parse(arena, text, strlen(text), &err);
    return claims_check(arena, &rules, claims, now_ms, &principal, &err);
}

static void clocks_may_differ_by_five_minutes(void **state)
{
    assert_false(is_valid_at(*state, 55 * MINUTE_MS - 1));
    assert_true(is_valid_at(*state, 55 * MINUTE_MS));
    assert_true(is_valid_at(*state, 125 * MINUTE_MS - 1));
    assert_false(is_valid_at(*state, 125 * MINUTE_MS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_signed_part_ends_at_the_second_dot),
        TEST(anything_but_the_plain_compact_form_is_refused),
        TEST(clocks_may_differ_by_five_minutes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
