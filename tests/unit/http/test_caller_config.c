#include "lakesync/http/caller_config.h"
#include "unit/unit.h"

#define KEY "a-secret-of-enough-length"
#define ADMIN_KEY "another-secret-of-enough-length"
#define GUID "0b1ec700-0000-4000-8000-00000000000a"
#define ENTRY(members) "[{'name':'a','key':'" KEY "'," members "}]"

/* Takes JSON with single quotes. */
static bool read_list(struct arena *arena, const char *text, struct caller_config *out,
                      struct error *err)
{
    char *list = text_copy(arena, text);
    for (char *at = strchr(list, '\''); at; at = strchr(at, '\''))
        *at = '"';
    struct caller_settings settings = {ADMIN_KEY, .list = list, .entra.tenant_id = GUID};
    return caller_config_read(arena, &settings, out, err);
}

static const struct caller *holder_of(struct arena *arena, const char *list, const char *key)
{
    struct caller_config config;
    struct error err;
    assert_true(read_list(arena, list, &config, &err));
    return caller_config_find(arena, &config, CALLER_KEY, &(struct texts){&key, 1});
}

static void by_default_a_caller_only_syncs_in_the_own_tenant(void **state)
{
    const struct caller *caller = holder_of(*state, ENTRY("'workspaces':['{" GUID "}']"), KEY);

    assert_int_equal(caller->permissions, ALLOW_SYNC);
    assert_false(caller->any_workspace || caller->any_tenant);
    assert_true(texts_contain(&caller->workspaces, GUID));
    assert_true(texts_contain(&caller->tenants, ""));
}

static void each_permission_and_tenant_is_read(void **state)
{
    const char *list = ENTRY("'workspaces':'*','tenants':['" GUID "','Other.test'],"
                             "'allow':['read_all','test_tables','recreate']");
    const struct caller *caller = holder_of(*state, list, KEY);

    assert_int_equal(caller->permissions, ALLOW_READ_ALL | ALLOW_TEST_TABLES | ALLOW_RECREATE);
    assert_string_equal(texts_join(*state, &caller->tenants, "|"), "|other.test");
    assert_null(holder_of(*state, list, KEY "x"));
}

static void each_mistake_is_named_without_quoting_a_key(void **state)
{
    static const char *const cases[][2] = {
        {"[{'key':'" KEY, "not valid JSON"},
        {"[]", "at least one"},
        {"['" KEY "']", "entry 1: must be an object"},
        {ENTRY("'workspace':'*'"), "unknown member \"workspace\""},
        {ENTRY("'" KEY "':1"), "unknown member;"},
        {ENTRY("'allow':['sync']"), "workspaces is required"},
        {ENTRY("'workspaces':[]"), "workspaces must be"},
        {ENTRY("'workspaces':['" KEY "']"), "GUIDs"},
        {ENTRY("'workspaces':['*','" GUID "']"), "alone"},
        {ENTRY("'workspaces':'*','tenants':[]"), "tenants must be"},
        {ENTRY("'workspaces':'*','allow':[1]"), "allow must be"},
        {ENTRY("'workspaces':'*','allow':['" KEY "']"), "unknown permission;"},
        {ENTRY("'workspaces':'*','entra_role':'r'"), "exactly one"},
        {"[{'name':'a','workspaces':'*'}]", "exactly one"},
        {"[{'name':'a','workspaces':'*','key':'secret'}]", "at least 16"},
        {"[{'name':'a','workspaces':'*','key':'" ADMIN_KEY "'}]", "given to LAKESYNC_API_KEY"},
        {"[{'name':'a','workspaces':'*','entra_object_id':'x'}]", "must be a GUID"},
        {"[{'name':'Admin'}]", "reserved"},
        {"[{'name':'anonymous'}]", "reserved"},
        {"[{}]", "name must be"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct caller_config config;
        struct error err;
        assert_false(read_list(*state, cases[i][0], &config, &err));
        assert_contains(err.message, "LAKESYNC_CALLERS");
        assert_contains(err.message, cases[i][1]);
        assert_null(strstr(err.message, "secret"));
    }
}

static void tokens_need_an_audience_a_caller_and_a_tenant_id(void **state)
{
    const char *list = "[{\"name\":\"a\",\"entra_role\":\"r\",\"workspaces\":\"*\"}]";
    const char *audience = "api://lakesync";
    const struct caller_settings cases[] = {
        {.list = list, .entra.tenant_id = GUID},
        {.on_loopback = true, .entra = {{&audience, 1}, GUID}},
        {.list = list, .entra = {{&audience, 1}, "domain.test"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        assert_null(callers_new(&cases[i], &err));
        assert_contains(err.message, "LAKESYNC_AUDIENCE");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(by_default_a_caller_only_syncs_in_the_own_tenant),
        TEST(each_permission_and_tenant_is_read),
        TEST(each_mistake_is_named_without_quoting_a_key),
        TEST(tokens_need_an_audience_a_caller_and_a_tenant_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
