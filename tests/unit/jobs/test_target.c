#include <stdlib.h>

#include "unit/unit.h"

#include "lakesync/base/time.h"
#include "lakesync/jobs/job.h"
#include "lakesync/jobs/sql_wait.h"
#include "lakesync/jobs/target_end.h"
#include "lakesync/jobs/target_next.h"

#define NOW_MS (1000 * DAY_MS)

struct bench {
    struct arena *arena;
    struct target target;
    struct endpoint endpoint;
    struct table_histories histories;
    struct scope scope;
};

/* Gives the wait until the target's next step. */
static int64_t judge(struct bench *bench, int64_t full_refresh)
{
    struct table_set *tables = &bench->target.tables;
    struct check_policy policy = target_policy(&bench->target, &bench->endpoint, NOW_MS);
    table_set_take_histories(bench->arena, tables, &bench->histories, full_refresh);
    table_set_ignore(bench->arena, tables, &bench->target.spec.ignore_tables);
    table_set_judge(bench->arena, tables, &policy);
    return target_advance(bench->arena, &bench->target, NOW_MS).due_at_ms - NOW_MS;
}

/* `members` go into the request beside the workspace and the lakehouse. */
static struct bench begin(void **state, const char *members, const char *default_schema)
{
    struct bench bench = {*state};
    const char *body =
        text_format(*state, "{\"workspace\":\"w\",\"lakehouse\":\"gold\"%s}", members);
    struct sync_request request;
    struct error err;
    assert_true(request_parse(*state, body, strlen(body), &request, &err));
    struct job job = job_new(*state, &request, "test", NOW_MS, &system_entropy);
    bench.target = job_make_targets(*state, &job, &request.targets).items[0];
    target_resolve(*state, &bench.target,
                   &(struct endpoint_ref){"w", "i", "Lakehouse", "gold", "e", default_schema});
    judge(&bench, 0);
    return bench;
}

/* Rows are written NAME=STATUS, where any status but Success and NotRun is a failure's code. */
static struct report report_of(struct arena *arena, const char *rows)
{
    struct report report = {0};
    struct texts parts = text_split(arena, rows, ' ');
    EACH(part, &parts) {
        struct texts pair = text_split(arena, *part, '=');
        struct report_row row = {pair.items[0], ROW_FAILURE, ENGINE_V1, pair.items[1], DAY_MS};
        if (text_equal(row.status, "Success"))
            row.state = ROW_SUCCESS;
        else if (text_equal(row.status, "NotRun"))
            row.state = ROW_NOT_RUN;
        else
            row.error = (struct problem){row.status, "why"};
        if (text_equal(row.status, "DeltaTableNotFound"))
            row.last_synced_at_ms = 0;
        LIST_ADD(arena, &report, row);
    }
    report_index(&report);
    return report;
}

/* Does to the histories what the end of a refresh does. */
static void remember(struct bench *bench, const struct report *report)
{
    struct refresh refresh = {
        .ref = bench->target.ref, .scope = bench->scope, .sent_at_ms = NOW_MS};
    endpoint_add_refresh(bench->arena, &bench->endpoint, &refresh, report, NOW_MS);
    struct history_changes changes = endpoint_take_report(
        bench->arena, &bench->endpoint, &bench->histories, &bench->scope, report, NOW_MS);
    struct table_histories added = {0};
    EACH(table, &changes) {
        const struct table_facts *facts = &(*table)->facts;
        struct table_history updated =
            table_history_update(facts, &(*table)->verdict, &changes.policy);
        if (facts->history == &no_table_history)
            LIST_ADD(bench->arena, &added, updated);
        else
            bench->histories.items[facts->history - bench->histories.items] = updated;
    }
    EACH(history, &added)
        LIST_ADD(bench->arena, &bench->histories, *history);
    if (added.count > 0)
        qsort(bench->histories.items, bench->histories.count, sizeof *added.items,
              name_index_compare);
}

static bool is_failing(const struct bench *bench, const char *name)
{
    const struct table_history *history = name_index_find(NAME_INDEX(&bench->histories), name);
    return history && table_history_failure(history);
}

/* Runs the refresh that the target asks for, and gives the wait until its next step. */
static int64_t refresh(struct bench *bench, const char *rows)
{
    assert_int_equal(bench->target.stage, STAGE_WAITING);
    bench->scope = target_refresh_need(bench->arena, &bench->target, NOW_MS).scope;
    struct refresh_result result = {.scope = bench->scope, .report = report_of(bench->arena, rows)};
    remember(bench, &result.report);
    result.number = bench->endpoint.newest_refresh;
    int64_t wait_ms = judge(bench, target_take_result(bench->arena, &bench->target, &result,
                                                      &bench->endpoint, (struct moment){NOW_MS}));
    /* OneLake is closed to those that ask it only for the cause of a failure. */
    bool seeks_cause = false;
    EACH(table, &bench->target.tables) {
        if (table->verdict.need == NEED_HEAD && table->verdict.source == SOURCE_REPORT) {
            table->facts.delta.head.state = FACT_UNAVAILABLE;
            seeks_cause = true;
        }
    }
    return seeks_cause ? judge(bench, 0) : wait_ms;
}

static void assert_ended(const struct bench *bench, enum status status, const char *outcomes)
{
    struct texts seen = {0};
    EACH(table, &bench->target.results)
        LIST_ADD(bench->arena, &seen,
                 text_format(bench->arena, "%s=%s%s", table->name, outcome_names[table->outcome],
                             table->ignored ? "(ignored)" : ""));
    assert_string_equal(texts_join(bench->arena, &seen, " "), outcomes);
    assert_int_equal(bench->target.status, status);
}

static void a_lakehouse_without_tables_succeeds(void **state)
{
    struct bench bench = begin(state, "", NULL);
    refresh(&bench, "");
    assert_ended(&bench, STATUS_SUCCEEDED, "");
}

static void a_target_never_succeeds_before_a_report(void **state)
{
    struct bench bench = begin(state, "", NULL);
    assert_int_equal(bench.target.stage, STAGE_WAITING);
}

static void a_failed_table_alone_is_tried_twice_more(void **state)
{
    struct bench bench = begin(state, "", "dbo");
    assert_int_equal(refresh(&bench, "dbo.a=Success sales.b=Broken"), 1000);
    assert_int_equal(refresh(&bench, "sales.b=Broken"), 2000);
    assert_int_equal(bench.scope.tables.count, 1);
    assert_string_equal(bench.scope.tables.items[0].schema, "sales");
    refresh(&bench, "sales.b=Broken");
    assert_ended(&bench, STATUS_FAILED, "sales.b=failed dbo.a=refreshed");
    assert_string_equal(bench.target.error.message,
                        "1 of 2 tables in w/gold failed to sync: sales.b (Broken)");
}

static void a_name_with_doubtful_dots_is_retried_in_full(void **state)
{
    struct bench bench = begin(state, "", "dbo");
    refresh(&bench, "a.b.c=Broken");
    refresh(&bench, "a.b.c=Success");
    assert_true(bench.scope.all);
    assert_ended(&bench, STATUS_SUCCEEDED, "a.b.c=refreshed");
}

static void the_worst_of_two_rows_for_one_table_counts(void **state)
{
    struct bench bench = begin(state, "", NULL);
    refresh(&bench, "a=Success a=AdalRetryException a=NotRun");
    assert_ended(&bench, STATUS_FAILED, "a=failed");
}

static void not_run_does_not_clear_a_failure(void **state)
{
    struct bench first = begin(state, "", NULL);
    refresh(&first, "a=AdalRetryException");
    struct bench second = begin(state, "", NULL);
    second.endpoint = first.endpoint;
    second.histories = first.histories;
    refresh(&second, "a=NotRun");
    assert_int_equal(second.target.stage, STAGE_VERIFYING);
    second.target.tables.items->facts.delta.head.state = FACT_UNAVAILABLE;
    judge(&second, 0);
    assert_ended(&second, STATUS_FAILED, "a=failed");
}

static void a_failure_is_forgotten_only_for_a_reason(void **state)
{
    const struct {
        const char *rows;
        int64_t last_synced_at_ms;
        bool is_full;
        bool remembered;
    } cases[] = {
        {"a=Success", DAY_MS, true, false},
        {"a=NotRun", DAY_MS + 1, true, false},
        {"b=NotRun", DAY_MS, true, true},
        {"a=NotRun", DAY_MS, true, true},
        {"a=NotRun", 0, true, true},
        {"b=NotRun", DAY_MS, false, true},
        {"a=DeltaTableNotFound", DAY_MS, false, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bench bench = begin(state, "", NULL);
        refresh(&bench, "a=Broken");
        struct report report = report_of(*state, cases[i].rows);
        report.items[0].last_synced_at_ms = cases[i].last_synced_at_ms;
        bench.scope.all = cases[i].is_full;
        remember(&bench, &report);
        assert_int_equal(is_failing(&bench, "a"), cases[i].remembered);
    }
}

static void a_named_table_is_missing_only_after_a_full_refresh(void **state)
{
    struct bench bench = begin(state, ",\"tables\":\"a,b\"", NULL);
    assert_int_equal(refresh(&bench, "a=Success b=DeltaTableNotFound"), 0);
    refresh(&bench, "a=NotRun other=Broken");
    assert_true(bench.scope.all);
    assert_ended(&bench, STATUS_FAILED, "b=missing a=refreshed");
}

static void case_is_ignored_only_where_a_full_report_leaves_no_doubt(void **state)
{
    struct bench bench = begin(state, ",\"tables\":\"ORDERS,TEST2\"", "dbo");
    refresh(&bench, "dbo.orders=Success");
    refresh(&bench, "dbo.orders=NotRun dbo.test2=Success dbo.Test2=Success");
    assert_ended(&bench, STATUS_FAILED, "dbo.TEST2=missing dbo.orders=unchanged");
}

static void a_table_of_another_schema_is_not_taken_for_a_bare_one(void **state)
{
    struct bench bench = begin(state, ",\"tables\":\"sales.orders\"", NULL);
    refresh(&bench, "orders=Success");
    refresh(&bench, "orders=Success");
    assert_ended(&bench, STATUS_FAILED, "sales.orders=missing");
}

static void ignoring_reaches_no_further_than_asked(void **state)
{
    struct bench bench = begin(state, ",\"ignore_tables\":\"tmp_*,test2\"", "dbo");
    refresh(&bench, "dbo.TMP_1=Broken dbo.test2=Broken dbo.Test2=AdalRetryException");
    assert_ended(&bench, STATUS_FAILED,
                 "dbo.Test2=failed dbo.TMP_1=failed(ignored) dbo.test2=failed(ignored)");
    assert_int_equal(bench.target.summary.ignored, 2);
    assert_int_equal(bench.target.summary.of[OUTCOME_FAILED], 1);
}

static void a_wildcard_stays_in_its_schema_unless_it_leads(void **state)
{
    struct bench bench = begin(state, ",\"ignore_tables\":\"dbo.*,tmp_*,*_old\"", "dbo");
    refresh(&bench, "dbo.a=Broken sales.b_old=Broken tmp_sales.c=AdalRetryException");
    assert_ended(&bench, STATUS_FAILED,
                 "tmp_sales.c=failed dbo.a=failed(ignored) sales.b_old=failed(ignored)");
}

static void a_known_table_that_is_not_found_is_failing(void **state)
{
    struct bench bench = begin(state, "", NULL);
    struct report report = report_of(*state, "known=DeltaTableNotFound slip=DeltaTableNotFound");
    report.items[0].last_synced_at_ms = DAY_MS;
    remember(&bench, &report);
    assert_true(is_failing(&bench, "known"));
    assert_false(is_failing(&bench, "slip"));
}

static void a_follow_up_never_recreates(void **state)
{
    struct bench bench = begin(state, ",\"recreate_tables\":true", NULL);
    refresh(&bench, "a=Broken");
    assert_true(bench.scope.recreate);
    refresh(&bench, "a=Success");
    assert_false(bench.scope.recreate);
    assert_ended(&bench, STATUS_SUCCEEDED, "a=refreshed");
}

static void a_recreate_that_fabric_passes_over_draws_a_warning(void **state)
{
    struct bench bench = begin(state, ",\"recreate_tables\":true", NULL);
    refresh(&bench, "a=NotRun b=Success");
    assert_int_equal(bench.target.warnings.count, 1);
    assert_string_equal(bench.target.warnings.items->code, "not_recreated");
}

static void a_dropped_table_is_not_taken_for_its_successor_in_another_case(void **state)
{
    struct bench first = begin(state, "", NULL);
    refresh(&first, "Orders=AdalRetryException");
    struct bench second = begin(state, "", NULL);
    second.endpoint = first.endpoint;
    second.histories = first.histories;
    refresh(&second, "orders=Success");
    struct head folder = {{NULL, "orders"}};
    table_set_take_folders(*state, &second.target.tables, &(struct heads){&folder, 1, 1}, NULL,
                           TABLES_FIXED);
    judge(&second, 0);
    assert_ended(&second, STATUS_SUCCEEDED, "orders=refreshed");
}

static void a_recreate_shares_only_with_its_twin(void **state)
{
    static const char *const others[] = {"", ",\"tables\":\"a,b\"", ",\"recreate_tables\":true",
                                         ",\"recreate_tables\":true,\"tables\":\"a\"",
                                         ",\"recreate_tables\":true,\"tables\":\"b,dbo.a\""};
    struct bench first = begin(state, ",\"recreate_tables\":true,\"tables\":\"a,b\"", NULL);
    struct merger merger = {0};
    struct refresh_need need = target_refresh_need(*state, &first.target, NOW_MS);
    assert_true(merge_admit(*state, &merger, &need));
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        struct bench other = begin(state, others[i], NULL);
        need = target_refresh_need(*state, &other.target, NOW_MS);
        assert_int_equal(merge_admit(*state, &merger, &need), i == COUNT_OF(others) - 1);
    }
    assert_int_equal(merger.scope.tables.count, 2);
}

static void a_union_beyond_fabrics_limit_is_a_full_refresh(void **state)
{
    struct merger merger = {0};
    for (int i = 0; i <= SCOPE_TABLES_MAX; i++) {
        assert_false(merger.scope.all);
        struct bench bench = begin(state, text_format(*state, ",\"tables\":\"t0,t%d\"", i), NULL);
        struct refresh_need need = target_refresh_need(*state, &bench.target, NOW_MS);
        assert_true(merge_admit(*state, &merger, &need));
    }
    assert_true(merger.scope.all);
    assert_int_equal(merger.scope.tables.count, 0);
}

static void a_dotted_name_is_not_taken_for_a_table_of_that_schema(void **state)
{
    struct bench bench = begin(state, ",\"tables\":\"[sales.orders]\"", "dbo");
    refresh(&bench, "sales.orders=Success");
    refresh(&bench, "sales.orders=Success");
    assert_ended(&bench, STATUS_FAILED, "dbo.sales.orders=missing");
}

/* A target under verify=sql whose table `orders` has been refreshed. `twin` is another folder. */
static struct bench begin_asking_sql(void **state, const char *twin)
{
    struct bench bench = begin(state, ",\"verify\":\"sql\",\"tables\":\"orders\"", NULL);
    struct heads folders = {0};
    LIST_ADD(*state, &folders, (struct head){{NULL, "orders"}});
    LIST_ADD(*state, &folders, (struct head){{NULL, twin}});
    table_set_take_folders(*state, &bench.target.tables, &folders, NULL, TABLES_FIXED);
    bench.target.progress.has_listed_folders = true;
    struct head *head = &bench.target.tables.items->facts.delta.head;
    *head = (struct head){head->folder, FACT_KNOWN, {5, HOUR_MS}};
    static const struct table_schema unread = {FACT_UNAVAILABLE, "it is not under test"};
    bench.target.tables.items->facts.delta.schema = &unread;
    judge(&bench, 0);
    refresh(&bench, "orders=Success");
    assert_int_equal(target_next(&bench.target, NOW_MS).action, ACTION_READ_SQL);
    return bench;
}

static enum target_action show(struct bench *bench, const char *name, struct maybe_integer version)
{
    struct sql_table table = {name, version, {"dbo", "orders"}};
    table_set_take_catalog(bench->arena, &bench->target.tables,
                           &(struct sql_catalog){&table, 1, 1});
    judge(bench, 0);
    return target_next(&bench->target, NOW_MS).action;
}

static void sql_ignores_case_only_where_no_other_table_can_be_meant(void **state)
{
    struct bench bench = begin_asking_sql(state, "other");
    assert_int_equal(show(&bench, "sales.orders", (struct maybe_integer){0}), ACTION_READ_SQL);
    assert_int_equal(show(&bench, "dbo.Orders", (struct maybe_integer){0}), ACTION_NONE);
    bench = begin_asking_sql(state, "Orders");
    assert_int_equal(show(&bench, "dbo.Orders", (struct maybe_integer){0}), ACTION_READ_SQL);
}

static void a_table_stays_behind_until_a_version_says_otherwise(void **state)
{
    struct bench bench = begin_asking_sql(state, "other");
    struct sql_fact *sql = &bench.target.tables.items->facts.sql;
    assert_int_equal(show(&bench, "dbo.orders", (struct maybe_integer){true, 0}),
                     ACTION_READ_DELTA);
    sql->log_state = FACT_KNOWN;
    judge(&bench, 0);
    assert_int_equal(show(&bench, "dbo.orders", (struct maybe_integer){true, 0}), ACTION_READ_SQL);
    assert_int_equal(show(&bench, "dbo.orders", (struct maybe_integer){0}), ACTION_READ_SQL);
    bench.target.progress.sql.is_over = true;
    assert_int_equal(show(&bench, "dbo.orders", (struct maybe_integer){true, 6}),
                     ACTION_READ_DELTA);
    sql->log_state = FACT_KNOWN;
    judge(&bench, 0);
    assert_ended(&bench, STATUS_FAILED, "orders=stale");
}

static void a_target_that_is_cut_short_shows_no_unchecked_table(void **state)
{
    struct bench bench = begin_asking_sql(state, "other");
    target_time_out(*state, &bench.target);
    assert_ended(&bench, STATUS_FAILED, "");
}

static void the_last_query_comes_before_the_deadline(void **state)
{
    struct sql_wait wait = {NOW_MS};
    int64_t until_ms = sql_wait_until_ms(&wait, NOW_MS + HOUR_MS, 2 * MINUTE_MS);
    assert_int_equal(until_ms, NOW_MS + 2 * MINUTE_MS);
    sql_wait_take_catalog(&wait, NOW_MS, until_ms, NOW_MS);
    assert_int_equal(wait.next_at_ms, NOW_MS + SECOND_MS);
    sql_wait_take_catalog(&wait, until_ms - 1, until_ms, until_ms - 1);
    assert_int_equal(wait.next_at_ms, until_ms);
    assert_false(wait.is_over);
    assert_int_equal(sql_wait_until_ms(&wait, NOW_MS + MINUTE_MS, 2 * MINUTE_MS),
                     NOW_MS + 55 * SECOND_MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_lakehouse_without_tables_succeeds),
        TEST(a_target_never_succeeds_before_a_report),
        TEST(a_failed_table_alone_is_tried_twice_more),
        TEST(a_name_with_doubtful_dots_is_retried_in_full),
        TEST(the_worst_of_two_rows_for_one_table_counts),
        TEST(not_run_does_not_clear_a_failure),
        TEST(a_failure_is_forgotten_only_for_a_reason),
        TEST(a_named_table_is_missing_only_after_a_full_refresh),
        TEST(case_is_ignored_only_where_a_full_report_leaves_no_doubt),
        TEST(a_table_of_another_schema_is_not_taken_for_a_bare_one),
        TEST(ignoring_reaches_no_further_than_asked),
        TEST(a_wildcard_stays_in_its_schema_unless_it_leads),
        TEST(a_known_table_that_is_not_found_is_failing),
        TEST(a_follow_up_never_recreates),
        TEST(a_recreate_that_fabric_passes_over_draws_a_warning),
        TEST(a_dropped_table_is_not_taken_for_its_successor_in_another_case),
        TEST(a_recreate_shares_only_with_its_twin),
        TEST(a_union_beyond_fabrics_limit_is_a_full_refresh),
        TEST(a_dotted_name_is_not_taken_for_a_table_of_that_schema),
        TEST(sql_ignores_case_only_where_no_other_table_can_be_meant),
        TEST(a_table_stays_behind_until_a_version_says_otherwise),
        TEST(a_target_that_is_cut_short_shows_no_unchecked_table),
        TEST(the_last_query_comes_before_the_deadline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
