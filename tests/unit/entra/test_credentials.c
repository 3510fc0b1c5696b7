#include "fake_issuer.h"

#define RESOURCE "resource=https%3A%2F%2Ffabric.test"

static enum credential_kind kind_chosen(struct fake *fake)
{
    assert_true(fake_start(fake));
    return tokens_kind(fake->tokens);
}

static struct fake *fake_with_managed_identity(struct arena *arena)
{
    struct fake *fake = fake_new(arena);
    fake->settings.identity_endpoint = "http://localhost:1/token";
    fake->settings.identity_header = "the-identity-header";
    assert_true(fake_start(fake));
    return fake;
}

static struct fake *fake_with_vm(struct arena *arena)
{
    struct fake *fake = fake_new(arena);
    fake->settings =
        (struct credential_settings){.kind = CREDENTIAL_VM, .vm_url = "http://localhost:1"};
    assert_true(fake_start(fake));
    return fake;
}

static void auto_goes_by_the_variables_and_calls_nobody(void **state)
{
    struct fake *fake = fake_with_managed_identity(*state);
    assert_int_equal(kind_chosen(fake), CREDENTIAL_MANAGED);
    fake->settings.federated_token_file = fake_text_file(fake, "token", "jwt");
    assert_int_equal(kind_chosen(fake), CREDENTIAL_WORKLOAD);
    fake->settings.client_secret = SECRET;
    assert_int_equal(kind_chosen(fake), CREDENTIAL_SECRET);
    fake->settings.fabric_token = "ready";
    assert_int_equal(kind_chosen(fake), CREDENTIAL_TOKEN);
    fake->settings.kind = CREDENTIAL_MANAGED;
    assert_int_equal(kind_chosen(fake), CREDENTIAL_MANAGED);
    assert_int_equal(fake->calls, 0);
}

static void without_a_credential_the_message_says_what_to_set(void **state)
{
    struct fake *fake = fake_new(*state);
    fake->settings.vm_url = "http://localhost:1";

    assert_false(fake_start(fake));
    assert_contains(fake->err.message, "AZURE_CLIENT_SECRET");
    assert_contains(fake->err.message, "LAKESYNC_CREDENTIAL=azure-cli");
    assert_contains(fake->err.message, "LAKESYNC_FABRIC_TOKEN");
}

static void every_missing_variable_is_named(void **state)
{
    struct fake *fake = fake_new(*state);
    fake->settings = (struct credential_settings){.client_secret = SECRET};
    assert_false(fake_start(fake));
    assert_contains(fake->err.message, "set AZURE_TENANT_ID and AZURE_CLIENT_ID");

    fake->settings.kind = CREDENTIAL_MANAGED;
    assert_false(fake_start(fake));
    assert_contains(fake->err.message, "set IDENTITY_ENDPOINT and IDENTITY_HEADER");
}

static void a_secret_is_posted_encoded_to_the_tenant(void **state)
{
    struct fake *fake = fake_with_secret(*state);

    assert_string_equal(fake_get_for(fake, OTHER_TENANT, FABRIC), "token-1");
    assert_string_equal(fake->call.method, "POST");
    assert_string_equal(fake->call.url, "https://entra.test/" OTHER_TENANT "/oauth2/v2.0/token");
    assert_string_equal(fake->call.body, "grant_type=client_credentials&client_id=" CLIENT
                                         "&scope=https%3A%2F%2Ffabric.test%2F.default"
                                         "&client_secret=very~private%2Bvalue%26with%3Dsigns");
}

static void a_tenant_that_is_no_name_goes_nowhere(void **state)
{
    static const char *const tenants[] = {"..", "a/b", "a?b", "--debug", "a b"};
    struct fake *fake = fake_with_secret(*state);

    for (size_t i = 0; i < COUNT_OF(tenants); i++) {
        assert_string_equal(fake_get_for(fake, tenants[i], FABRIC), "(none)");
        fake->settings.tenant_id = tenants[i];
        assert_null(tokens_new(&fake->settings, &fake->transport, &fake->clock, &fake->err));
        assert_contains(fake->err.message, "AZURE_TENANT_ID");
    }
    assert_int_equal(fake->calls, 0);
}

static void the_federated_token_is_read_for_each_exchange(void **state)
{
    struct fake *fake = fake_new(*state);
    fake->settings.federated_token_file = fake_text_file(fake, "token", "first\n");
    assert_true(fake_start(fake));
    fake_get(fake);
    assert_string_equal(strrchr(fake->call.body, '&'), "&client_assertion=first");

    fake_text_file(fake, "token", "second");
    fake_get_for(fake, NULL, STORAGE);

    assert_string_equal(strrchr(fake->call.body, '&'), "&client_assertion=second");
}

static void a_file_that_cannot_be_used_stops_start_up(void **state)
{
    struct fake *fake = fake_new(*state);
    const char *cases[][2] = {
        {fake_text_file(fake, "empty", ""), "it is empty"},
        {fake_file(fake, "large", arena_alloc(*state, MIB), MIB), "larger than 128 KiB"},
        {"./no-such-file", "./no-such-file: No such file"},
        {".", "Is a directory"},
        {"eyJ.a-pasted.token", "AZURE_FEDERATED_TOKEN_FILE names: No such file"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fake->settings.federated_token_file = cases[i][0];
        assert_false(fake_start(fake));
        assert_contains(fake->err.message, cases[i][1]);
    }
}

static void a_managed_identity_is_asked_directly_with_its_header(void **state)
{
    struct fake *fake = fake_with_managed_identity(*state);

    assert_string_equal(fake_get(fake), "token-1");
    assert_string_equal(fake->call.url, "http://localhost:1/token?api-version=2019-08-01&" RESOURCE
                                        "&client_id=" CLIENT);
    assert_string_equal(headers_get(&fake->call.headers, "X-IDENTITY-HEADER"),
                        "the-identity-header");
    assert_true(fake->call.no_proxy);
}

static void an_echo_of_the_identity_header_is_hidden(void **state)
{
    struct fake *fake = fake_with_managed_identity(*state);
    fake_answer(fake, 400, "{\"message\":\"Bad: the-identity-header\"}");

    assert_string_equal(fake_get(fake), "(none)");
    assert_contains(fake->err.message, "HTTP 400, Bad: [hidden]");
    assert_contains(fake->err.hint, "AZURE_CLIENT_ID");
}

static void a_virtual_machine_is_asked_directly(void **state)
{
    struct fake *fake = fake_with_vm(*state);

    assert_string_equal(fake_get(fake), "token-1");
    assert_string_equal(fake->call.url, "http://localhost:1/metadata/identity/oauth2/token"
                                        "?api-version=2018-02-01&" RESOURCE);
    assert_string_equal(headers_get(&fake->call.headers, "Metadata"), "true");
    assert_true(fake->call.no_proxy);
}

static void a_virtual_machines_endpoint_may_be_restarting(void **state)
{
    static const int cases[][2] = {
        {404, FAULT_PASSING}, {410, FAULT_PASSING}, {400, FAULT_LASTING}};
    struct fake *fake = fake_with_vm(*state);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fake_answer(fake, cases[i][0], "");
        assert_string_equal(fake_get(fake), "(none)");
        assert_int_equal(fake->err.fault, cases[i][1]);
    }
}

static void a_ready_token_is_for_fabric_alone(void **state)
{
    struct fake *fake = fake_new(*state);
    fake->settings.fabric_token = "ready";
    assert_true(fake_start(fake));

    assert_string_equal(fake_get(fake), "ready");
    assert_string_equal(fake_get_for(fake, NULL, STORAGE), "(none)");
    assert_contains(fake->err.message, "needs a token for https://storage.test");
    assert_int_equal(fake->calls, 0);
}

static void a_ready_token_that_would_break_a_header_stops_start_up(void **state)
{
    struct fake *fake = fake_new(*state);
    fake->settings.fabric_token = "private\r\nX-Other: 1";

    assert_false(fake_start(fake));
    assert_contains(fake->err.message, "LAKESYNC_FABRIC_TOKEN");
    assert_null(strstr(fake->err.message, "private"));
}

static void managed_identities_and_ready_tokens_stay_in_their_tenant(void **state)
{
    static const enum credential_kind kinds[] = {CREDENTIAL_MANAGED, CREDENTIAL_VM,
                                                 CREDENTIAL_TOKEN};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        struct fake *fake = fake_with_managed_identity(*state);
        fake->settings.kind = kinds[i];
        fake->settings.vm_url = "http://localhost:1";
        fake->settings.fabric_token = "token-1";
        assert_true(fake_start(fake));

        assert_string_equal(fake_get_for(fake, OTHER_TENANT, FABRIC), "(none)");
        assert_int_equal(fake->err.code, ERROR_CREDENTIAL_REJECTED);
        assert_contains(fake->err.message, "cannot cross tenants");
        assert_string_equal(fake_get_for(fake, TENANT, FABRIC), "token-1");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(auto_goes_by_the_variables_and_calls_nobody),
        TEST(without_a_credential_the_message_says_what_to_set),
        TEST(every_missing_variable_is_named),
        TEST(a_secret_is_posted_encoded_to_the_tenant),
        TEST(a_tenant_that_is_no_name_goes_nowhere),
        TEST(the_federated_token_is_read_for_each_exchange),
        TEST(a_file_that_cannot_be_used_stops_start_up),
        TEST(a_managed_identity_is_asked_directly_with_its_header),
        TEST(an_echo_of_the_identity_header_is_hidden),
        TEST(a_virtual_machine_is_asked_directly),
        TEST(a_virtual_machines_endpoint_may_be_restarting),
        TEST(a_ready_token_is_for_fabric_alone),
        TEST(a_ready_token_that_would_break_a_header_stops_start_up),
        TEST(managed_identities_and_ready_tokens_stay_in_their_tenant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
