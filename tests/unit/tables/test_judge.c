/* table_judge and table_history_update as a table of cases. */
#include "unit/unit.h"

#include "lakesync/base/time.h"
#include "lakesync/tables/judge.h"

#define SYNCED_MS (1000 * DAY_MS)
enum { HEAD = 5, EARLIER_REFRESH = 10, THIS_REFRESH = 20 };

/* A case is a table that is described by words, each of which sets some of its facts. */
struct table {
    struct table_facts facts;
    struct table_history history;
    struct log_search changes;
    struct table_schema schema;
    struct sql_columns columns;
    struct check_policy policy;
};

static bool describe_report(struct table *table, const char *word)
{
    struct report_fact *report = &table->facts.report;
    if (text_equal(word, "Success") || text_equal(word, "NotRun"))
        report->row.state = text_equal(word, "Success") ? ROW_SUCCESS : ROW_NOT_RUN;
    else if (text_equal(word, "Failure"))
        report->row =
            (struct report_row){NULL, ROW_FAILURE, ENGINE_V1, word, SYNCED_MS, {"Broken"}};
    else if (text_equal(word, "unlisted"))
        *report = (struct report_fact){THIS_REFRESH, .was_full = true};
    else if (text_equal(word, "V2") || text_equal(word, "no_engine"))
        report->row.engine = text_equal(word, "V2") ? ENGINE_V2 : ENGINE_UNKNOWN;
    else if (text_equal(word, "never_synced"))
        report->row.last_synced_at_ms = report->covered_until_ms = 0;
    else if (text_equal(word, "synced_since"))
        report->row.last_synced_at_ms = report->covered_until_ms = SYNCED_MS + MINUTE_MS;
    else if (text_equal(word, "long_sync"))
        report->covered_until_ms -= MINUTE_MS;
    else if (text_equal(word, "first_try"))
        report->tries = 1;
    else if (text_equal(word, "selective"))
        report->was_full = false;
    else
        return false;
    return true;
}

static bool describe_log(struct table *table, const char *word)
{
    static const char *const heads[] = {"old_head", "close_head", "new_head", NULL};
    static const int64_t after_sync_ms[] = {-HOUR_MS, -SECOND_MS, HOUR_MS};
    struct delta_fact *delta = &table->facts.delta;
    int head = text_index(heads, word);
    if (head >= 0)
        delta->head = (struct head){
            .state = FACT_KNOWN, .commit = {HEAD, SYNCED_MS + after_sync_ms[head]}, .etag = "e"};
    else if (text_equal(word, "no_log") || text_equal(word, "denied"))
        delta->head =
            (struct head){.state = *word == 'n' ? FACT_KNOWN : FACT_UNAVAILABLE, .trouble = word};
    else if (text_equal(word, "503"))
        delta->head.faults = 9;
    else if (text_equal(word, "late_head"))
        delta->precedes_report = false;
    else if (text_equal(word, "early_head"))
        delta->after_refresh = 0;
    else if (text_equal(word, "maintenance") || text_equal(word, "cleaned_up"))
        table->changes.state = *word == 'm' ? FACT_KNOWN : FACT_UNAVAILABLE;
    else if (text_equal(word, "data") || text_equal(word, "schema"))
        table->changes = (struct log_search){FACT_KNOWN, .change = delta->head.commit,
                                             .schema_change = *word == 's' ? delta->head.commit
                                                                           : (struct commit){0}};
    else
        return false;
    return true;
}

static bool describe_sql(struct table *table, const char *word)
{
    struct sql_fact *sql = &table->facts.sql;
    int64_t number = 0;
    if (text_equal(word, "not_listed") || text_equal(word, "no_route"))
        sql->state = text_equal(word, "not_listed") ? FACT_KNOWN : FACT_UNAVAILABLE;
    else if (text_equal(word, "listed"))
        *sql = (struct sql_fact){FACT_KNOWN, {"dbo", "orders"}};
    else if (*word == '@' && text_to_integer(word + 1, 0, 9, &number))
        *sql = (struct sql_fact){FACT_KNOWN, {"dbo", "orders"}, {true, number}};
    else if (text_equal(word, "our_rows") || text_equal(word, "other_rows"))
        sql->timestamp_us = (struct maybe_integer){true, text_equal(word, "our_rows") ? 7 : 8};
    else if (text_equal(word, "blocked"))
        sql->is_blocked = true;
    else if (text_equal(word, "after_procedure"))
        sql->follows_procedure = true;
    else if (text_equal(word, "covers") || text_equal(word, "lacks")) {
        sql->log_state = FACT_KNOWN;
        sql->covers_head = *word == 'c';
    } else
        return false;
    return true;
}

/* Unless a word says otherwise, the schema has been read, and SQL has shown its columns before. */
static bool describe_columns(struct table *table, const char *word)
{
    if (text_equal(word, "schema_not_read"))
        table->facts.delta.schema = NULL;
    else if (text_equal(word, "schema_unreadable"))
        table->schema = (struct table_schema){FACT_UNAVAILABLE, "why"};
    else if (text_equal(word, "new_columns"))
        table->history.arrived_columns = NULL;
    else if (text_equal(word, "same_columns") || text_equal(word, "other_columns"))
        table->columns.digest = *word == 's' ? table->schema.digest : "other";
    else if (text_equal(word, "harmless") || text_equal(word, "one_lacking"))
        table->columns = (struct sql_columns){"other", .is_compared = true,
                                              .difference = *word == 'o' ? "lacks" : NULL};
    else if (text_equal(word, "lacked_before"))
        table->history.sql_failure =
            (struct table_failure){OUTCOME_STALE, {SCHEMA_BEHIND}, 1, EARLIER_REFRESH};
    else if (text_equal(word, "fail_on_findings"))
        table->policy.needs_schema = true;
    else
        return false;
    return true;
}

static void describe_job(struct table *table, const char *word)
{
    struct table_failure failure = {OUTCOME_FAILED, {"Broken"}, 1, EARLIER_REFRESH, 1,
                                    SYNCED_MS,      SYNCED_MS};
    if (text_index(verify_names, word) >= 0) {
        table->policy.verify = (enum verify)text_index(verify_names, word);
    } else if (text_index(evidence_names, word) >= 0) {
        table->policy.min_evidence = (enum evidence)text_index(evidence_names, word);
    } else if (text_equal(word, "failed_before")) {
        table->history.failure = failure;
    } else if (text_equal(word, "behind_before")) {
        failure.outcome = OUTCOME_STALE;
        failure.must_reach = (struct maybe_integer){true, HEAD};
        table->history.sql_failure = failure;
    } else if (text_equal(word, "passed_before") || text_equal(word, "other_log_passed")) {
        table->history.passed =
            (struct table_pass){HEAD, *word == 'p' ? "e" : "f", EVIDENCE_CONSISTENT};
    } else if (text_equal(word, "lost")) {
        table->policy.lost_refresh = EARLIER_REFRESH;
    } else {
        static const char *const names[] = {"over", "recreate", "named", "test", "ignored", NULL};
        bool *const flags[] = {&table->policy.sql_wait_is_over, &table->policy.recreates,
                               &table->facts.is_named, &table->facts.is_test,
                               &table->facts.is_ignored};
        int index = text_index(names, word);
        assert_true(index >= 0);
        *flags[max_i64(0, index)] = true;
    }
}

static void describe(struct arena *arena, struct table *table, const char *words)
{
    *table = (struct table){
        .facts = {{"orders"},
                  .report = {THIS_REFRESH,
                             {NULL, ROW_NOT_RUN, ENGINE_V1, "any", SYNCED_MS},
                             SYNCED_MS,
                             3,
                             true},
                  .delta = {.after_refresh = EARLIER_REFRESH, .precedes_report = true},
                  .history = &table->history},
        .policy = {.test_timestamp_us = 7, .newest_refresh = THIS_REFRESH, .now_ms = SYNCED_MS}};
    table->schema = (struct table_schema){FACT_KNOWN, .digest = "d", .columns_etag = "c"};
    table->facts.delta.schema = &table->schema;
    table->history.arrived_columns = "c";
    struct texts parts = text_split(arena, words, ' ');
    EACH(word, &parts)
        if (!describe_report(table, *word) && !describe_log(table, *word) &&
            !describe_sql(table, *word) && !describe_columns(table, *word))
            describe_job(table, *word);
    table->facts.sql.columns = table->columns.digest ? &table->columns : NULL;
    table->changes.from_ms = 1;
    table->changes.trouble = "cleaned up";
    table->changes.wants_schema = table->facts.report.row.engine != ENGINE_V1;
    table->facts.delta.changes = table->changes.state != FACT_NOT_ASKED ? &table->changes : NULL;
}

static const char *verdict_text(struct arena *arena, const struct table_verdict *verdict)
{
    static const char *const needs[] = {"",        "sql",    "retry",   "full refresh", "refresh",
                                        "columns", "schema", "sql log", "changes",      "head"};
    if (verdict->need != NEED_NOTHING)
        return text_format(arena, "needs %s", needs[verdict->need]);
    return text_format(arena, "%s %s%s",
                       verdict->outcome ? outcome_names[verdict->outcome] : "none",
                       evidence_names[verdict->evidence], verdict->warning ? " warning" : "");
}

static const char *history_text(const struct table_history *history)
{
    if (history->sql_failure.outcome != OUTCOME_NONE)
        return "behind";
    if (history->failure.outcome != OUTCOME_NONE)
        return history->may_be_dropped ? "dropped?" : "failing";
    return history->doubt.is_open ? "doubt" : "";
}

/* The facts, the verdict, and what is remembered afterwards. */
static const char *const cases[][3] = {
    /* Fabric's word alone. */
    {"Success", "refreshed reported", ""},
    {"NotRun", "unchanged reported", ""},
    {"NotRun named never_synced", "unchanged reported warning", ""},
    {"Failure first_try", "needs retry", "failing"},
    {"Failure", "needs head", "failing"},
    {"Failure 503", "failed reported", "failing"},
    {"Failure old_head schema_not_read", "needs schema", "failing"},
    {"Failure old_head schema_not_read 503", "failed reported", "failing"},
    {"Failure first_try ignored denied", "failed reported", "failing"},
    {"unlisted selective named", "needs full refresh", ""},
    {"unlisted named no_log", "missing reported", ""},

    /* After a failure. */
    {"failed_before Success", "refreshed reported", ""},
    {"failed_before NotRun", "needs head", "failing"},
    {"failed_before NotRun 503", "failed reported", "failing"},
    {"failed_before NotRun denied", "failed reported", "failing"},
    {"failed_before NotRun old_head", "unchanged consistent", ""},
    {"failed_before NotRun old_head early_head", "unchanged consistent", "failing"},
    {"failed_before NotRun old_head recreate", "failed reported", "failing"},
    {"failed_before NotRun close_head data", "failed reported", "failing"},
    {"failed_before NotRun V2 new_head data onelake", "failed reported", "failing"},
    {"failed_before NotRun V2 new_head data sql @5", "unchanged verified", ""},
    {"failed_before NotRun V2 new_head data sql listed", "failed reported", "failing"},
    {"failed_before NotRun V2 new_head schema sql @5", "failed reported", "failing"},
    {"failed_before unlisted", "needs head", "failing"},
    {"failed_before unlisted 503", "missing reported", "failing"},
    {"failed_before unlisted old_head", "missing reported", "failing"},
    {"failed_before unlisted no_log", "none reported", ""},
    {"failed_before unlisted no_log early_head", "none reported", "failing"},
    {"failed_before unlisted denied", "none reported warning", "dropped?"},

    /* After a lost report. */
    {"lost Success", "refreshed reported", ""},
    {"lost NotRun", "needs head", "doubt"},
    {"lost NotRun 503", "needs head", "doubt"},
    {"lost NotRun denied", "unchanged reported warning", "doubt"},
    {"lost NotRun old_head", "unchanged consistent", ""},
    {"lost NotRun old_head early_head", "unchanged consistent", "doubt"},
    {"lost NotRun new_head data", "stale reported", "failing"},
    {"lost NotRun never_synced old_head", "stale reported", "failing"},

    /* verify=onelake */
    {"onelake Success new_head", "refreshed consistent", ""},
    {"onelake Success new_head late_head", "refreshed reported warning", ""},
    {"onelake Success denied", "refreshed reported warning", ""},
    {"onelake NotRun 503", "needs head", ""},
    {"onelake NotRun 503 ignored", "unchanged reported", ""},
    {"onelake NotRun old_head", "unchanged consistent", ""},
    {"onelake NotRun old_head never_synced", "unchanged reported warning", ""},
    {"onelake NotRun new_head", "needs changes", ""},
    {"onelake NotRun new_head 503", "needs changes", ""},
    {"onelake NotRun new_head maintenance", "unchanged consistent", ""},
    {"onelake NotRun new_head cleaned_up", "unchanged reported warning", ""},
    {"onelake NotRun new_head data first_try", "needs retry", "failing"},
    {"onelake NotRun new_head data", "stale reported", "failing"},
    {"onelake NotRun new_head data passed_before", "stale reported", "failing"},
    {"onelake NotRun close_head data", "unchanged reported warning", ""},
    {"onelake NotRun close_head data passed_before", "unchanged consistent", ""},
    {"onelake NotRun close_head data other_log_passed", "unchanged reported warning", ""},
    {"onelake NotRun close_head data test", "unchanged reported warning", ""},
    {"onelake NotRun V2 new_head data", "unchanged reported warning", ""},
    {"onelake NotRun V2 new_head schema", "stale reported", "failing"},
    {"onelake NotRun no_engine new_head data", "stale reported", "failing"},
    {"onelake unlisted old_head", "missing reported", "failing"},
    {"onelake unlisted no_log", "none reported", ""},
    {"onelake unlisted denied", "none reported warning", ""},

    /* verify=sql */
    {"sql Success new_head", "needs sql", ""},
    {"sql Success new_head ignored", "refreshed consistent", ""},
    {"sql Success new_head listed", "refreshed visible", ""},
    {"sql Success denied @5", "refreshed visible warning", ""},
    {"sql Success new_head @5", "refreshed verified", ""},
    {"sql Success new_head @4", "needs sql log", ""},
    {"sql Success new_head @6 over", "needs sql log", ""},
    {"sql Success new_head @4 covers", "refreshed verified", ""},
    {"sql Success new_head @4 lacks", "needs sql", "behind"},
    {"sql Success new_head @4 lacks over", "stale visible", "behind"},
    {"sql Success new_head not_listed", "needs sql", "behind"},
    {"sql Success new_head not_listed over", "missing reported", "behind"},
    {"sql Success new_head @5 blocked", "needs sql", "behind"},
    {"sql Success new_head @5 blocked after_procedure", "stale visible", "behind"},
    {"sql Failure new_head @5", "failed reported", "failing"},
    {"sql NotRun close_head data @5", "unchanged verified", ""},
    {"sql NotRun V2 new_head data @5", "unchanged verified", ""},
    {"sql NotRun V2 new_head data @4 lacks over", "stale visible", "behind"},
    {"sql NotRun V2 new_head schema @5", "stale reported", "failing"},
    {"sql NotRun no_engine new_head data @5", "unchanged verified", ""},
    {"sql NotRun no_engine new_head data listed", "stale reported", "failing"},
    {"sql Success new_head test @5", "needs sql", "behind"},
    {"sql Success new_head test listed", "needs sql", ""},
    {"sql Success new_head test @5 our_rows", "refreshed verified", ""},
    {"sql Success new_head test @5 other_rows", "needs sql log", ""},
    {"sql Success new_head test listed other_rows covers", "refreshed verified", ""},

    /* After SQL showed the table behind, whatever verify says. */
    {"behind_before Success", "refreshed reported", ""},
    {"behind_before NotRun old_head", "needs sql", "behind"},
    {"behind_before NotRun old_head @4 lacks over", "stale visible", "behind"},
    {"behind_before NotRun old_head listed", "stale reported", "behind"},
    {"behind_before NotRun old_head no_route", "stale reported", "behind"},
    {"behind_before NotRun old_head @5", "unchanged verified", ""},
    {"behind_before NotRun old_head @4 covers", "unchanged verified", ""},
    {"behind_before NotRun old_head listed synced_since", "unchanged reported", ""},
    {"behind_before NotRun V2 old_head listed synced_since", "stale reported", "behind"},
    {"behind_before NotRun denied @4 over", "stale visible", "behind"},
    {"behind_before NotRun denied @5", "unchanged visible warning", ""},

    /* Schemas and columns. */
    {"onelake Success new_head schema_not_read 503", "needs schema", ""},
    {"onelake Success new_head schema_unreadable", "refreshed consistent", ""},
    {"onelake Success new_head schema_unreadable fail_on_findings", "unverified consistent", ""},
    {"sql Success new_head @5 new_columns", "needs sql", ""},
    {"sql Success new_head @5 new_columns same_columns", "refreshed verified", ""},
    {"sql Success new_head @5 new_columns other_columns over", "needs columns", ""},
    {"sql Success new_head @5 new_columns harmless", "refreshed verified", ""},
    {"sql Success new_head listed new_columns one_lacking", "needs sql", "behind"},
    {"sql Success new_head listed new_columns one_lacking over", "stale visible", "behind"},
    {"lacked_before NotRun old_head listed", "needs sql", "behind"},
    {"lacked_before NotRun old_head listed schema_unreadable", "stale reported", "behind"},
    {"lacked_before NotRun old_head listed same_columns", "unchanged visible", ""},

    /* min_evidence */
    {"onelake consistent Success new_head", "refreshed consistent", ""},
    {"onelake consistent Success denied", "unverified reported warning", ""},
    {"onelake consistent Success denied ignored", "refreshed reported warning", ""},
    {"onelake consistent NotRun V2 new_head data", "unverified reported warning", ""},
    {"onelake consistent unlisted no_log", "none reported", ""},
    {"onelake consistent unlisted denied", "unverified reported warning", ""},
    {"onelake consistent unlisted denied ignored", "none reported warning", ""},
    {"onelake consistent failed_before unlisted denied", "unverified reported warning", "failing"},
    {"sql consistent Success denied listed", "unverified visible warning", ""},
    {"sql visible Success new_head listed", "refreshed visible", ""},
    {"sql verified Success new_head listed", "unverified visible", ""},
    {"sql verified Success new_head @5", "refreshed verified", ""},
};

static void each_case_gets_its_verdict_and_its_history(void **state)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct table table;
        describe(*state, &table, cases[i][0]);
        struct table_verdict verdict = table_judge(*state, &table.facts, &table.policy);
        struct table_history history = table_history_update(&table.facts, &verdict, &table.policy);
        assert_string_equal(
            text_format(*state, "%s: %s; %s", cases[i][0], verdict_text(*state, &verdict),
                        history_text(&history)),
            text_format(*state, "%s: %s; %s", cases[i][0], cases[i][1], cases[i][2]));
    }
}

static void a_commit_during_a_sync_is_not_taken_to_be_part_of_it(void **state)
{
    struct table table;
    describe(*state, &table, "onelake NotRun long_sync close_head data");
    table.facts.delta.head.commit.at_ms = table.changes.change.at_ms = SYNCED_MS - 30 * SECOND_MS;
    assert_non_null(table_judge(*state, &table.facts, &table.policy).warning);
}

static void a_success_from_before_a_failure_does_not_clear_it(void **state)
{
    struct table table;
    describe(*state, &table, "failed_before Success");
    table.history.failure.refresh = THIS_REFRESH + 1;
    struct table_verdict verdict = table_judge(*state, &table.facts, &table.policy);
    struct table_history history = table_history_update(&table.facts, &verdict, &table.policy);
    assert_int_equal(verdict.outcome, OUTCOME_REFRESHED);
    assert_non_null(table_history_failure(&history));
}

static void an_older_job_does_not_lower_the_version_to_reach(void **state)
{
    struct table table;
    describe(*state, &table, "sql behind_before NotRun old_head early_head @4 lacks");
    table.history.sql_failure.must_reach.value = HEAD + 2;
    struct table_verdict verdict = table_judge(*state, &table.facts, &table.policy);
    struct table_history history = table_history_update(&table.facts, &verdict, &table.policy);
    assert_int_equal(history.sql_failure.must_reach.value, HEAD + 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_case_gets_its_verdict_and_its_history),
        TEST(a_commit_during_a_sync_is_not_taken_to_be_part_of_it),
        TEST(a_success_from_before_a_failure_does_not_clear_it),
        TEST(an_older_job_does_not_lower_the_version_to_reach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
