#include "fake_issuer.h"
#include "lakesync/base/encoding.h"
#include "lakesync/entra/grant.h"

static int64_t expiry_of(struct arena *arena, const char *members)
{
    const char *text = text_format(arena, "{\"access_token\":\"a.b-c_d\",%s}", members);
    struct grant grant;
    assert_true(grant_parse(arena, text, strlen(text), START_MS, &grant, &(struct error){0}));
    return grant.expires_at_ms;
}

/* The error that this answer of Entra's gives. */
static struct error *failure_for(struct arena *arena, int status, const char *body)
{
    struct fake *fake = fake_with_secret(arena);
    fake_answer(fake, status, body);
    assert_string_equal(fake_get(fake), "(none)");
    return &fake->err;
}

static struct error *failure_saying(struct arena *arena, const char *words)
{
    return failure_for(arena, 400, text_format(arena, "{\"error_description\":\"%s\"}", words));
}

static void every_form_of_expiry_is_read(void **state)
{
    static const char *const forms[] = {
        "\"expires_in\":60",
        "\"expires_in\":\"60\",\"expires_on\":\"5\"",
        "\"expires_on\":1800000060",
        "\"expires_on\":\"1800000060\"",
        "\"expires_on\":\"2027-01-15T08:01:00Z\"",
        "\"expires_on\":\"Fri, 15 Jan 2027 08:01:00 GMT\"",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_int_equal(expiry_of(*state, forms[i]), START_MS + MINUTE_MS);
    assert_int_equal(expiry_of(*state, "\"expires_in\":1e18"), 0);
}

static void a_success_without_a_usable_token_is_refused_and_not_quoted(void **state)
{
    static const char *const bodies[] = {
        "",
        "<html>private</html>",
        "{\"token\":\"private\"}",
        "{\"access_token\":7}",
        "{\"access_token\":\"private\\r\\nX-Other: 1\"}",
        "{\"access_token\":\"private\\u0000\"}",
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        const struct error *err = failure_for(*state, 200, bodies[i]);
        assert_int_equal(err->code, ERROR_CREDENTIAL_REJECTED);
        assert_int_equal(err->fault, FAULT_LASTING);
        assert_null(strstr(err->message, "private"));
    }
}

static void a_refusal_keeps_entras_code_first_line_and_trace_id(void **state)
{
    const struct error *err =
        failure_for(*state, 401,
                    "{\"error\":\"invalid_client\",\"trace_id\":\"" CLIENT "\","
                    "\"error_description\":\"AADSTS7000215: Wrong\\tsecret.\\r\\nTrace ID: 1\"}");

    assert_int_equal(err->code, ERROR_CREDENTIAL_REJECTED);
    assert_int_equal(err->fault, FAULT_LASTING);
    assert_string_equal(err->message,
                        "no token from Entra: HTTP 401, AADSTS7000215: Wrong secret.");
    assert_string_equal(err->cause, "AADSTS7000215");
    assert_string_equal(err->request_id, CLIENT);
}

static void a_hint_goes_by_the_whole_code(void **state)
{
    assert_contains(failure_saying(*state, "AADSTS7000215: x")->hint, "not its id");
    assert_contains(failure_saying(*state, "AADSTS7000222: x")->hint, "expired");
    assert_contains(failure_saying(*state, "AADSTS70021: x")->hint, "federated credential");
    assert_contains(failure_saying(*state, "AADSTS700219: x")->hint, "app registration in Entra");
}

static void an_echoed_secret_is_hidden_whole_encoded_or_shortened(void **state)
{
    const char *words =
        text_format(*state, "a %s b %s c %.14s...", SECRET, url_encode(*state, SECRET), SECRET);

    const char *message = failure_saying(*state, words)->message;

    assert_contains(message, "a [hidden] b [hidden]");
    assert_contains(message, " c [hidden]...");
    assert_null(strstr(message, "private"));
    assert_null(strstr(message, "signs"));
}

static void an_error_page_is_not_quoted(void **state)
{
    const struct error *err = failure_for(*state, 403, "<p>" SECRET "</p>");

    assert_string_equal(err->message, "no token from Entra: HTTP 403");
}

static void the_status_says_whether_to_try_again(void **state)
{
    assert_int_equal(failure_for(*state, 302, "")->fault, FAULT_LASTING);
    assert_int_equal(failure_for(*state, 404, "")->fault, FAULT_LASTING);
    assert_int_equal(failure_for(*state, 408, "")->fault, FAULT_PASSING);
    assert_int_equal(failure_for(*state, 500, "")->fault, FAULT_PASSING);
    assert_int_equal(failure_for(*state, 429, "")->fault, FAULT_THROTTLED);
    assert_int_equal(failure_for(*state, 429, "")->retry_at_ms, START_MS + 10 * SECOND_MS);
}

static void a_call_without_an_answer_keeps_its_fault_and_hint(void **state)
{
    struct fake *fake = fake_with_secret(*state);
    error_format(&fake->no_reply, ERROR_BAD_UPSTREAM_RESPONSE, "untrusted");
    fake->no_reply.hint = "Trust it.";

    assert_string_equal(fake_get(fake), "(none)");
    assert_int_equal(fake->err.code, ERROR_CREDENTIAL_REJECTED);
    assert_string_equal(fake->err.message, "no token from Entra: untrusted");
    assert_string_equal(fake->err.hint, "Trust it.");

    fake->no_reply.fault = FAULT_PASSING;
    assert_string_equal(fake_get(fake), "(none)");
    assert_int_equal(fake->err.fault, FAULT_PASSING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_form_of_expiry_is_read),
        TEST(a_success_without_a_usable_token_is_refused_and_not_quoted),
        TEST(a_refusal_keeps_entras_code_first_line_and_trace_id),
        TEST(a_hint_goes_by_the_whole_code),
        TEST(an_echoed_secret_is_hidden_whole_encoded_or_shortened),
        TEST(an_error_page_is_not_quoted),
        TEST(the_status_says_whether_to_try_again),
        TEST(a_call_without_an_answer_keeps_its_fault_and_hint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
