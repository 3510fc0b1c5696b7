#include "lakesync/base/names.h"
#include "unit/unit.h"

#define COMPOSED "caf\xC3\xA9"
#define DECOMPOSED "cafe\xCC\x81"

static void an_accent_has_two_forms(void **state)
{
    assert_string_equal(name_compose(*state, DECOMPOSED), COMPOSED);
    assert_string_equal(name_compose(*state, COMPOSED), COMPOSED);
    assert_string_equal(name_other_form(*state, COMPOSED), DECOMPOSED);
    assert_string_equal(name_other_form(*state, DECOMPOSED), COMPOSED);
    assert_null(name_other_form(*state, "cafe"));
    assert_null(name_other_form(*state, "\xC3\x9F"));
}

static void every_equally_near_name_is_offered_and_no_far_one(void **state)
{
    static const char *const cases[][3] = {
        {"gld", "silver,golden,Gold,bronze,Gold", "; did you mean \"Gold\"?"},
        {"glod", "gold,good,bold", "; did you mean \"gold\" or \"good\"?"},
        {"tabels", "tables,targets,labels", "; did you mean \"tables\" or \"labels\"?"},
        {"lake", "lake1,lake2,lake3,lake10", "; did you mean \"lake1\", \"lake2\" or \"lake3\"?"},
        {"timeout", "timeout_seconds,item", "; did you mean \"timeout_seconds\"?"},
        {DECOMPOSED "s", COMPOSED ",cake", "; did you mean \"" COMPOSED "\"?"},
        {"max_age", "tables,labels,targets", ""},
        {"a", "b,c", ""},
        {"gold", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct texts candidates = text_split(*state, cases[i][1], ',');
        struct texts near = names_nearest(*state, &candidates, cases[i][0]);
        assert_string_equal(names_suggest(*state, &near), cases[i][2]);
    }
}

static void a_long_list_says_that_it_is_cut(void **state)
{
    struct texts candidates = {0};
    for (int i = 10; i < 99; i++)
        LIST_ADD(*state, &candidates, text_format(*state, "sales_%d", i));
    struct texts near = names_nearest(*state, &candidates, "sales_");
    assert_contains(names_suggest(*state, &near), "\"sales_19\" or another like them?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_accent_has_two_forms),
        TEST(every_equally_near_name_is_offered_and_no_far_one),
        TEST(a_long_list_says_that_it_is_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
