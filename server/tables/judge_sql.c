/* The verdict by what the SQL endpoint itself shows. */
#include <inttypes.h>

#include "lakesync/tables/judge.h"

#define BEHIND "endpoint_behind"

static struct table_verdict needing(struct table_verdict verdict, enum table_need need)
{
    verdict.need = need;
    return verdict;
}

/* This settles whatever the clocks left open. */
static struct table_verdict verified(const struct table_facts *facts)
{
    bool was_refreshed = table_is_reported(facts) && facts->report.row.state == ROW_SUCCESS;
    return (struct table_verdict){.outcome = was_refreshed ? OUTCOME_REFRESHED : OUTCOME_UNCHANGED,
                                  .evidence = EVIDENCE_VERIFIED,
                                  .source = SOURCE_SQL};
}

/* Being listed overrules no failure. */
static struct table_verdict visible(struct table_verdict verdict)
{
    if (outcome_is_fresh(verdict.outcome)) {
        verdict.evidence = EVIDENCE_VISIBLE;
        verdict.source = SOURCE_SQL;
    }
    return verdict;
}

/* The endpoint is asked again until the wait is over. */
static struct table_verdict lacking(const struct check_policy *policy, enum outcome outcome,
                                    const char *code, const char *message)
{
    return (struct table_verdict){policy->sql_wait_is_over ? NEED_NOTHING : NEED_SQL, outcome,
                                  outcome == OUTCOME_STALE ? EVIDENCE_VISIBLE : EVIDENCE_REPORTED,
                                  SOURCE_SQL, .error = {code, message}};
}

static struct table_verdict behind(struct arena *arena, const struct table_facts *facts,
                                   const struct check_policy *policy, int64_t version)
{
    return lacking(policy, OUTCOME_STALE, BEHIND,
                   text_format(arena,
                               "the SQL endpoint is at version %" PRId64
                               ", and the table's Delta log at version %" PRId64,
                               facts->sql.version.value, version));
}

static struct table_verdict remembered(const struct table_failure *failure)
{
    return (struct table_verdict){
        .outcome = failure->outcome, .source = SOURCE_HISTORY, .error = failure->error};
}

static struct table_verdict judge_test_rows(struct arena *arena, const struct table_facts *facts,
                                            const struct check_policy *policy,
                                            struct table_verdict verdict)
{
    const struct sql_fact *sql = &facts->sql;
    if (sql->trouble)
        return lacking(policy, OUTCOME_MISSING, "not_queryable",
                       text_format(arena, "the SQL endpoint lists it, but %s", sql->trouble));
    if (sql->timestamp_us.known &&
        (sql->timestamp_us.value == policy->test_timestamp_us || sql->covers_head))
        return verified(facts);
    /* Jobs need not commit in the order of their timestamps, so only the log can rank them. */
    if (sql->timestamp_us.known && table_has_log(facts) && sql->log_state == FACT_NOT_ASKED)
        return needing(verdict, NEED_SQL_LOG);
    return lacking(policy, OUTCOME_STALE, BEHIND,
                   "the SQL endpoint does not return the rows that were just written");
}

static struct table_verdict judge_blocked(const struct table_facts *facts,
                                          const struct check_policy *policy)
{
    struct table_verdict verdict =
        lacking(policy, OUTCOME_STALE, "endpoint_blocked",
                "the SQL endpoint marks it as blocked: its last update did not go through");
    return facts->sql.follows_procedure ? needing(verdict, NEED_NOTHING) : verdict;
}

/* The version cannot be held against a head, but an earlier job may have left one to reach. */
static struct table_verdict judge_without_head(struct arena *arena, const struct table_facts *facts,
                                               const struct check_policy *policy,
                                               struct table_verdict verdict)
{
    const struct table_failure *failure = &facts->history->sql_failure;
    struct maybe_integer version = facts->sql.version;
    if (!table_sql_failure_stands(facts) || !failure->must_reach.known)
        return visible(verdict);
    if (!version.known)
        return remembered(failure);
    /* A dropped table's version may lie beyond that of the table which took its name. */
    bool is_of_dropped_table =
        version.value > failure->must_reach.value && version.value == failure->shown.value;
    return version.value >= failure->must_reach.value && !is_of_dropped_table
               ? visible(verdict)
               : behind(arena, facts, policy, failure->must_reach.value);
}

/* Without a refresh, the version that SQL shows may be that of the table which was dropped. */
static bool was_recreated(const struct table_facts *facts)
{
    const struct table_pass *passed = &facts->history->passed;
    return facts->report.refresh == 0 && passed->etag && !table_head_has_passed(facts) &&
           facts->delta.head.commit.version <= passed->version;
}

static struct table_verdict judge_version(struct arena *arena, const struct table_facts *facts,
                                          const struct check_policy *policy,
                                          struct table_verdict verdict)
{
    const struct sql_fact *sql = &facts->sql;
    int64_t head = facts->delta.head.commit.version;
    if (facts->delta.head.state == FACT_NOT_ASKED)
        return needing(verdict, NEED_HEAD);
    if (sql->state == FACT_UNAVAILABLE && table_sql_failure_stands(facts))
        return remembered(&facts->history->sql_failure);
    if (sql->state != FACT_KNOWN)
        return needing(verdict, NEED_SQL);
    if (!sql->listed_as.name)
        return lacking(policy, OUTCOME_MISSING, "not_visible",
                       table_is_reported(facts)
                           ? "Fabric's report lists it, but the SQL endpoint's catalogue does not"
                           : "the SQL endpoint's catalogue does not list it");
    if (sql->is_blocked)
        return judge_blocked(facts, policy);
    if (facts->is_test)
        return judge_test_rows(arena, facts, policy, verdict);
    if (!sql->version.known || !table_has_log(facts))
        return judge_without_head(arena, facts, policy, verdict);
    if (sql->version.value == head || sql->covers_head)
        return was_recreated(facts) ? verdict : verified(facts);
    if (sql->log_state == FACT_NOT_ASKED)
        return needing(verdict, NEED_SQL_LOG);
    return behind(arena, facts, policy, head);
}

/* For a table that has passed on its version. This check works on both engines. */
static struct table_verdict judge_columns(const struct table_facts *facts,
                                          const struct check_policy *policy,
                                          struct table_verdict verdict)
{
    const struct sql_columns *shown = facts->sql.columns;
    if (table_columns_have_arrived(facts) || facts->is_test)
        return verdict;
    if (!table_needs_sql_columns(facts)) /* The schema cannot be read. */
        return table_sql_failure_stands(facts) && table_columns_were_behind(facts->history)
                   ? remembered(&facts->history->sql_failure)
                   : verdict;
    if (!shown || !shown->is_compared)
        return needing(verdict, shown ? NEED_COLUMNS : NEED_SQL);
    return lacking(policy, OUTCOME_STALE, SCHEMA_BEHIND, shown->difference);
}

struct table_verdict table_judge_sql(struct arena *arena, const struct table_facts *facts,
                                     const struct check_policy *policy,
                                     struct table_verdict verdict)
{
    verdict = judge_version(arena, facts, policy, verdict);
    bool has_passed = verdict.need == NEED_NOTHING && outcome_is_fresh(verdict.outcome);
    return has_passed ? judge_columns(facts, policy, verdict) : verdict;
}
