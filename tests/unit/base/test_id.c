#include "lakesync/base/id.h"
#include "unit/unit.h"

static uint64_t constant(void *self)
{
    return *(uint64_t *)self;
}

static void an_id_is_a_uuid_of_version_7(void **state)
{
    struct entropy zeros = {constant, &(uint64_t){0}};
    struct entropy ones = {constant, &(uint64_t){UINT64_MAX}};

    assert_string_equal(id_new(*state, 0x019B5A3E7C10, &zeros),
                        "019b5a3e-7c10-7000-8000-000000000000");
    assert_string_equal(id_new(*state, 0x019B5A3E7C10, &ones),
                        "019b5a3e-7c10-7fff-bfff-ffffffffffff");
}

static void ids_sort_by_time(void **state)
{
    for (int64_t at_ms = 0xFF00; at_ms < 0x10100; at_ms++)
        assert_true(strcmp(id_new(*state, at_ms, &system_entropy),
                           id_new(*state, at_ms + 1, &system_entropy)) < 0);
}

static void secrets_are_128_bits_and_differ(void **state)
{
    const char *secret = id_new_secret(*state, &system_entropy);

    assert_int_equal(strspn(secret, "0123456789abcdef"), 32);
    assert_string_not_equal(secret, id_new_secret(*state, &system_entropy));
}

static void a_guid_is_taken_as_people_paste_it(void **state)
{
    const char *pasted = " { 019B5A3E-7C10-7E2A-9D41-5C0F6B1A2E33 }\n";

    assert_false(guid_is_valid(pasted));
    assert_string_equal(guid_normalize(*state, pasted), "019b5a3e-7c10-7e2a-9d41-5c0f6b1a2e33");
}

static void what_is_no_guid_is_refused(void **state)
{
    static const char *const texts[] = {
        NULL,
        "",
        "{",
        "{}",
        "019b5a3e7c107e2a9d415c0f6b1a2e33",
        "019b5a3e-7c10-7e2a-9d41-5c0f6b1a2e3g",
        "{019b5a3e-7c10-7e2a-9d41-5c0f6b1a2e33",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_null(guid_normalize(*state, texts[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_id_is_a_uuid_of_version_7),    TEST(ids_sort_by_time),
        TEST(secrets_are_128_bits_and_differ), TEST(a_guid_is_taken_as_people_paste_it),
        TEST(what_is_no_guid_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
