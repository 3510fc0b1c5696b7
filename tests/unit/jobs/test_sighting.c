#include "unit/unit.h"

#include "lakesync/base/time.h"
#include "lakesync/jobs/sighting.h"
#include "lakesync/jobs/verdict.h"

#define NOW_MS (1000 * DAY_MS)
#define HEAD 5

/* One refreshed table, `orders`, that awaits the endpoint. */
static struct target begin(void **state)
{
    struct target target = {.deadline_at_ms = NOW_MS + HOUR_MS,
                            .spec = {.item = "gold", .verify = VERIFY_SQL},
                            .ref.item_type = "Lakehouse",
                            .has_full_report = true,
                            .test_timestamp_us = 2000};
    struct head head = {{NULL, "orders"}, FACT_KNOWN, {HEAD, DAY_MS}};
    LIST_ADD(*state, &target.heads, head);
    LIST_ADD(*state, &target.tables,
             (struct table_result){"orders", OUTCOME_REFRESHED, EVIDENCE_CONSISTENT, .head = head,
                                   .need = NEED_NOTHING});
    verdict_decide(*state, &target, (struct moment){NOW_MS});
    assert_int_equal(target.stage, STAGE_VERIFYING);
    return target;
}

static enum log_question see(void **state, struct target *target, struct sql_table seen)
{
    return sighting_weigh(*state, target, target->tables.items, seen.name ? &seen : NULL);
}

static struct sql_table at_version(int64_t version)
{
    return (struct sql_table){"dbo.orders", {true, version}};
}

static void assert_verdict(void **state, struct target *target, enum outcome outcome,
                           enum evidence evidence)
{
    assert_true(sighting_conclude(target));
    verdict_decide(*state, target, (struct moment){NOW_MS});
    assert_int_equal(target->status,
                     outcome == OUTCOME_REFRESHED ? STATUS_SUCCEEDED : STATUS_FAILED);
    assert_int_equal(target->tables.items->outcome, outcome);
    assert_int_equal(target->tables.items->evidence, evidence);
}

static void the_head_is_verified_and_no_version_is_visible(void **state)
{
    struct target target = begin(state);
    assert_int_equal(see(state, &target, at_version(HEAD)), ASK_NOTHING);
    assert_verdict(state, &target, OUTCOME_REFRESHED, EVIDENCE_VERIFIED);
    target = begin(state);
    assert_int_equal(see(state, &target, (struct sql_table){"dbo.orders"}), ASK_NOTHING);
    assert_verdict(state, &target, OUTCOME_REFRESHED, EVIDENCE_VISIBLE);
}

static void a_version_verifies_nothing_without_a_head(void **state)
{
    struct target target = begin(state);
    target.tables.items->head = (struct head){.state = FACT_UNAVAILABLE};
    assert_int_equal(see(state, &target, at_version(HEAD)), ASK_NOTHING);
    assert_verdict(state, &target, OUTCOME_REFRESHED, EVIDENCE_VISIBLE);
}

static void an_absent_table_is_awaited_and_then_missing(void **state)
{
    struct target target = begin(state);
    assert_int_equal(see(state, &target, (struct sql_table){0}), ASK_NOTHING);
    assert_true(sighting_is_open(&target));
    assert_verdict(state, &target, OUTCOME_MISSING, EVIDENCE_REPORTED);
}

static void no_table_is_stale_before_its_log_is_read(void **state)
{
    struct target target = begin(state);
    assert_int_equal(see(state, &target, at_version(HEAD - 1)), ASK_ONLY_MAINTAINED);
    assert_false(sighting_conclude(&target));
    sighting_weigh_log(*state, target.tables.items, true);
    assert_verdict(state, &target, OUTCOME_REFRESHED, EVIDENCE_VERIFIED);
}

static void a_table_stays_behind_until_a_version_says_otherwise(void **state)
{
    struct target target = begin(state);
    assert_int_equal(see(state, &target, at_version(0)), ASK_ONLY_MAINTAINED);
    sighting_weigh_log(*state, target.tables.items, false);
    assert_int_equal(see(state, &target, at_version(0)), ASK_NOTHING);
    assert_int_equal(see(state, &target, (struct sql_table){"dbo.orders"}), ASK_NOTHING);
    assert_int_equal(see(state, &target, at_version(HEAD + 1)), ASK_VERSION_EXISTS);
    sighting_weigh_log(*state, target.tables.items, false);
    assert_verdict(state, &target, OUTCOME_STALE, EVIDENCE_VISIBLE);
}

static void a_test_table_needs_its_rows_whatever_its_version(void **state)
{
    struct target target = begin(state);
    target.tables.items->is_test = true;
    struct sql_table seen = at_version(HEAD);
    assert_int_equal(see(state, &target, seen), ASK_NOTHING);
    assert_true(sighting_is_open(&target));
    seen.has_test_rows = true;
    for (seen.timestamp_us = 1000; seen.timestamp_us <= 3000; seen.timestamp_us += 2000)
        assert_int_equal(see(state, &target, seen), ASK_OVERWRITTEN);
    seen.timestamp_us = target.test_timestamp_us;
    assert_int_equal(see(state, &target, seen), ASK_NOTHING);
    assert_verdict(state, &target, OUTCOME_REFRESHED, EVIDENCE_VERIFIED);
}

static void case_is_ignored_only_where_no_other_table_can_be_meant(void **state)
{
    struct target target = begin(state);
    struct sql_catalog survey = {0};
    LIST_ADD(*state, &survey, (struct sql_table){"sales.orders"});
    assert_null(sighting_of(*state, &target, target.tables.items, &survey));
    LIST_ADD(*state, &survey, (struct sql_table){"dbo.Orders"});
    sql_catalog_index(&survey);
    assert_non_null(sighting_of(*state, &target, target.tables.items, &survey));
    LIST_ADD(*state, &target.heads, (struct head){{NULL, "Orders"}});
    assert_null(sighting_of(*state, &target, target.tables.items, &survey));
}

static void the_last_round_comes_before_the_deadline(void **state)
{
    struct target target = begin(state);
    int64_t until_ms = sighting_until_ms(&target, 2 * MINUTE_MS);
    assert_int_equal(until_ms, NOW_MS + 2 * MINUTE_MS);
    assert_int_equal(sighting_next_round_ms(&target, until_ms, NOW_MS), NOW_MS + SECOND_MS);
    assert_int_equal(sighting_next_round_ms(&target, until_ms, until_ms - 1), until_ms);
    target.deadline_at_ms = NOW_MS + MINUTE_MS;
    assert_int_equal(sighting_until_ms(&target, 2 * MINUTE_MS), NOW_MS + 55 * SECOND_MS);
}

static void a_target_that_is_cut_short_shows_no_unchecked_table(void **state)
{
    struct target target = begin(state);
    target_time_out(*state, &target);
    assert_int_equal(target.status, STATUS_FAILED);
    assert_int_equal(target.summary.tables, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_head_is_verified_and_no_version_is_visible),
        TEST(a_version_verifies_nothing_without_a_head),
        TEST(an_absent_table_is_awaited_and_then_missing),
        TEST(no_table_is_stale_before_its_log_is_read),
        TEST(a_table_stays_behind_until_a_version_says_otherwise),
        TEST(a_test_table_needs_its_rows_whatever_its_version),
        TEST(case_is_ignored_only_where_no_other_table_can_be_meant),
        TEST(the_last_round_comes_before_the_deadline),
        TEST(a_target_that_is_cut_short_shows_no_unchecked_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
