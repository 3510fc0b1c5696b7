/* The verdict by Fabric's report, the Delta log and the table's history. */
#include <inttypes.h>

#include "lakesync/base/time.h"
#include "lakesync/tables/delta_freshness.h"
#include "lakesync/tables/judge.h"

enum { TRIES_MAX = 3 };

static bool is_checked(const struct table_facts *facts, const struct check_policy *policy)
{
    return policy->verify > VERIFY_FABRIC || facts->is_test;
}

/* A passing fault is waited out, unless the table's log cannot make the job fail. */
static enum table_need unless_optional(enum table_need need, const struct table_facts *facts,
                                       bool is_failing)
{
    bool is_optional = is_failing || facts->is_ignored;
    return is_optional && facts->delta.head.faults > 0 ? NEED_NOTHING : need;
}

static enum table_need need_head(const struct table_facts *facts, bool is_failing)
{
    return facts->delta.head.state == FACT_NOT_ASKED ? unless_optional(NEED_HEAD, facts, is_failing)
                                                     : NEED_NOTHING;
}

/* Fabric gets two more tries at a table that fails the job. */
static struct table_verdict fail(const struct table_facts *facts, enum outcome outcome,
                                 enum source source, struct problem error)
{
    bool may_retry =
        facts->report.tries < TRIES_MAX && !facts->is_ignored && !problem_is_owners(&error);
    return (struct table_verdict){may_retry ? NEED_RETRY : NEED_NOTHING, outcome, .source = source,
                                  .error = error};
}

static struct table_verdict judge_unreported(struct arena *arena, const struct table_facts *facts)
{
    const struct head *head = &facts->delta.head;
    bool was_failing = table_history_may_have_failure(facts->history);
    struct table_verdict missing = {
        .outcome = OUTCOME_MISSING,
        .error = {"not_reported", "Fabric's report does not list this table"}};
    if (facts->report.suggestion)
        missing.error.message =
            text_format(arena, "%s%s", missing.error.message, facts->report.suggestion);
    missing.need = facts->report.was_full ? NEED_NOTHING : NEED_FULL_REFRESH;
    if (!facts->report.was_full || table_is_required(facts) || facts->report.tries > 0)
        return missing;
    missing.error = (struct problem){
        "not_discovered",
        was_failing ? "it failed to sync, and Fabric's report no longer lists it"
                    : "it is a Delta table in OneLake, but Fabric's report does not list it"};
    missing.need = need_head(facts, was_failing);
    if (table_has_log(facts) || (head->state == FACT_NOT_ASKED && was_failing))
        return missing;
    struct table_verdict no_table = {missing.need};
    if (head->state == FACT_UNAVAILABLE)
        no_table.warning =
            text_format(arena,
                        was_failing ? "%s was failing and is taken to have been dropped, which "
                                      "OneLake cannot confirm: %s"
                                    : "%s is not in Fabric's report, and may be a table: %s",
                        facts->key.name, head->trouble);
    return no_table;
}

static const char *cannot_confirm(struct arena *arena, const struct table_facts *facts,
                                  const char *why)
{
    return text_format(arena, "OneLake cannot confirm Fabric's report on %s: %s", facts->key.name,
                       why);
}

static struct table_verdict judge_success(struct arena *arena, const struct table_facts *facts,
                                          const struct check_policy *policy)
{
    struct table_verdict verdict = {.outcome = OUTCOME_REFRESHED};
    if (!is_checked(facts, policy))
        return verdict;
    verdict.need = need_head(facts, false);
    if (table_has_log(facts) && facts->delta.precedes_report)
        verdict.evidence = EVIDENCE_CONSISTENT;
    else
        verdict.warning = cannot_confirm(
            arena, facts,
            text_or(facts->delta.head.trouble, "no Delta log was found for it before the refresh"));
    return verdict;
}

static enum table_need need_of(const struct table_facts *facts, enum freshness freshness,
                               bool is_failing)
{
    if (freshness == FRESHNESS_NEEDS_CHANGES)
        return unless_optional(NEED_CHANGES, facts, is_failing);
    return need_head(facts, is_failing);
}

static const struct table_verdict consistent = {
    .outcome = OUTCOME_UNCHANGED, .evidence = EVIDENCE_CONSISTENT, .source = SOURCE_LOG};

/* NotRun is also what Fabric says of a table that it has given up on. That has left no old rows
 * only if nothing has changed since the table's last good sync. */
static struct table_verdict judge_after_failure(const struct table_facts *facts,
                                                const struct check_policy *policy)
{
    const struct table_failure *failure = &facts->history->failure;
    struct table_verdict verdict = fail(facts, failure->outcome, SOURCE_HISTORY, failure->error);
    if (policy->recreates)
        return verdict;
    struct delta_freshness log = delta_freshness_of(facts, policy);
    if (log.freshness == FRESHNESS_CONSISTENT)
        return consistent;
    enum table_need need = need_of(facts, log.freshness, true);
    verdict.need = need != NEED_NOTHING ? need : verdict.need;
    verdict.only_data_changed = log.only_data_changed;
    return verdict;
}

static struct problem not_synced(struct arena *arena, const struct table_facts *facts,
                                 struct commit change)
{
    return (struct problem){
        NOT_SYNCED,
        text_format(arena,
                    "Fabric did not sync it, though version %" PRId64 " changed it at %s, %s",
                    change.version, time_format(change.at_ms).text,
                    facts->report.row.last_synced_at_ms != 0 ? "after its last sync"
                                                             : "and it has never synced")};
}

static const char *describe_unknown(struct arena *arena, const struct table_facts *facts,
                                    const struct check_policy *policy, const char *why)
{
    if (is_checked(facts, policy) || facts->report.row.last_synced_at_ms == 0)
        return cannot_confirm(arena, facts, why);
    return text_format(arena, "%s, and OneLake cannot confirm that %s needed no sync: %s",
                       policy->lost_refresh == REFRESH_BEFORE_HISTORY
                           ? "no database remembers earlier failures"
                           : "the report of an earlier refresh was lost",
                       facts->key.name, why);
}

static struct table_verdict judge_not_run(struct arena *arena, const struct table_facts *facts,
                                          const struct check_policy *policy)
{
    struct table_verdict verdict = {.outcome = OUTCOME_UNCHANGED};
    if (!is_checked(facts, policy) && !table_doubt_after_report(facts, policy).is_open &&
        !table_sql_failure_stands(facts)) {
        if (table_is_required(facts) && facts->report.row.last_synced_at_ms == 0)
            verdict.warning =
                cannot_confirm(arena, facts, "Fabric gives no time for its last sync");
        return verdict;
    }
    struct delta_freshness log = delta_freshness_of(facts, policy);
    if (log.freshness == FRESHNESS_CONSISTENT)
        return consistent;
    if (log.freshness == FRESHNESS_DATA_BEHIND && facts->report.row.engine == ENGINE_V2)
        verdict.warning = text_format(
            arena,
            "%s has new data since its last sync, which the new engine loads apart from the "
            "refresh; verify=sql can confirm that it has arrived",
            facts->key.name);
    else if (log.freshness >= FRESHNESS_BEHIND)
        verdict = fail(facts, OUTCOME_STALE, SOURCE_LOG, not_synced(arena, facts, log.change));
    else if (log.freshness == FRESHNESS_UNKNOWN)
        verdict.warning = describe_unknown(arena, facts, policy, log.why);
    else
        verdict.need = need_of(facts, log.freshness, false);
    verdict.only_data_changed = log.only_data_changed;
    return verdict;
}

struct table_verdict table_judge_report(struct arena *arena, const struct table_facts *facts,
                                        const struct check_policy *policy)
{
    const struct report_row *row = &facts->report.row;
    if (facts->report.refresh == 0) {
        bool reads_head = is_checked(facts, policy) && need_head(facts, false) == NEED_HEAD;
        return (struct table_verdict){reads_head ? NEED_HEAD : NEED_REFRESH};
    }
    if (!table_is_reported(facts))
        return judge_unreported(arena, facts);
    if (row->state == ROW_FAILURE)
        return fail(facts, OUTCOME_FAILED, SOURCE_REPORT, row->error);
    if (row->state == ROW_SUCCESS)
        return judge_success(arena, facts, policy);
    if (table_failure_stands(facts))
        return judge_after_failure(facts, policy);
    return judge_not_run(arena, facts, policy);
}
