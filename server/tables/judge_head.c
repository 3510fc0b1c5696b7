/* The verdict by a table's head and its history alone, before any refresh or without one. */
#include <inttypes.h>

#include "lakesync/tables/judge.h"
#include "lakesync/tables/lag.h"

static bool is_in_doubt(const struct table_history *history, const struct check_policy *policy)
{
    return history->doubt.is_open || history->doubt.lost_refresh < policy->lost_refresh;
}

bool table_head_has_passed(const struct table_facts *facts)
{
    const struct table_pass *passed = &facts->history->passed;
    return table_has_log(facts) && passed->version == facts->delta.head.commit.version &&
           text_equal(passed->etag, facts->delta.head.etag);
}

static bool is_settled(const struct table_facts *facts, const struct check_policy *policy)
{
    return table_head_has_passed(facts) && !table_history_has_failure(facts->history) &&
           !is_in_doubt(facts->history, policy);
}

/* It keeps the evidence that it passed on. */
static struct table_verdict settled(struct arena *arena, const struct table_facts *facts)
{
    struct table_verdict verdict = {.outcome = OUTCOME_UNCHANGED,
                                    .evidence = facts->history->passed.evidence,
                                    .source = SOURCE_HISTORY};
    if (verdict.evidence == EVIDENCE_REPORTED)
        verdict.warning = text_format(arena,
                                      "%s has data that the new engine loads apart from the "
                                      "refresh; verify=sql can confirm that it has arrived",
                                      facts->key.name);
    return verdict;
}

/* A folder without a log, of which nothing says that it is or was a table. */
static bool is_no_table(const struct table_facts *facts)
{
    const struct table_history *history = facts->history;
    return facts->delta.head.state == FACT_KNOWN && !table_has_log(facts) &&
           !table_is_required(facts) && !table_history_shows_table(history);
}

static struct table_verdict unverified(const char *code, const char *message)
{
    return (struct table_verdict){.outcome = OUTCOME_UNVERIFIED, .error = {code, message}};
}

static struct table_verdict judge_only_changed(struct arena *arena, const struct table_facts *facts,
                                               const struct check_policy *policy)
{
    enum evidence least = policy->verify == VERIFY_SQL ? EVIDENCE_VISIBLE : EVIDENCE_REPORTED;
    enum evidence given = facts->history->passed.evidence;
    /* Only a refresh can show that the endpoint's fault is over. */
    if (is_settled(facts, policy) && given >= least && given >= policy->min_evidence &&
        !policy->has_endpoint_fault)
        return settled(arena, facts);
    /* Only a full refresh finds a new table, or lets go of a dropped one. */
    bool is_known = table_has_log(facts) && facts->history->is_listed;
    return (struct table_verdict){is_known ? NEED_REFRESH : NEED_FULL_REFRESH};
}

static struct table_verdict check_without_log(struct arena *arena, const struct table_facts *facts)
{
    const struct head *head = &facts->delta.head;
    if (head->state == FACT_UNAVAILABLE)
        return unverified("log_unreadable",
                          text_format(arena, "its Delta log cannot be read: %s", head->trouble));
    if (table_is_required(facts))
        return (struct table_verdict){.outcome = OUTCOME_MISSING,
                                      .error = {"no_delta_log", "OneLake has no such Delta table"}};
    return unverified("no_delta_log",
                      "OneLake has no Delta log for it, though the SQL endpoint may still list it");
}

static struct table_verdict judge_check(struct arena *arena, const struct table_facts *facts,
                                        const struct check_policy *policy)
{
    const struct table_history *history = facts->history;
    const struct table_failure *failure = table_history_failure(history);
    if (!table_has_log(facts))
        return check_without_log(arena, facts);
    if (failure)
        return (struct table_verdict){
            .outcome = OUTCOME_STALE, .source = SOURCE_HISTORY, .error = failure->error};
    if (is_settled(facts, policy))
        return settled(arena, facts);
    if (!history->passed.etag)
        return unverified(NEVER_PASSED, "lakesync has never seen its Delta log pass a sync, so it "
                                        "cannot tell whether the endpoint is behind");
    if (table_head_has_passed(facts))
        return unverified(CHANGED, "it may have failed in a refresh whose report was lost");
    return unverified(CHANGED,
                      text_format(arena,
                                  "its Delta log is at version %" PRId64
                                  ", and has changed since version %" PRId64 " passed",
                                  facts->delta.head.commit.version, history->passed.version));
}

struct table_verdict table_judge_head(struct arena *arena, const struct table_facts *facts,
                                      const struct check_policy *policy)
{
    if (facts->is_ignored && policy->mode != MODE_CHECK)
        return facts->delta.head.folder.name
                   ? unverified("not_checked", "it is ignored, so its Delta log was not read")
                   : (struct table_verdict){0};
    if (facts->delta.head.state == FACT_NOT_ASKED)
        return (struct table_verdict){NEED_HEAD};
    if (policy->mode == MODE_LOOK || is_no_table(facts))
        return (struct table_verdict){0};
    return policy->mode == MODE_CHECK ? judge_check(arena, facts, policy)
                                      : judge_only_changed(arena, facts, policy);
}

/* Whether what SQL lacks may be older than the changes since the table passed. */
static bool sql_doubts_pass(const struct table_facts *facts, const struct table_verdict *verdict)
{
    const struct sql_fact *sql = &facts->sql;
    const struct table_pass *passed = &facts->history->passed;
    if (verdict->source != SOURCE_SQL)
        return false;
    if (sql->is_blocked || (!sql->listed_as.name && passed->etag))
        return true;
    if (text_equal(verdict->error.code, SCHEMA_BEHIND))
        return passed->evidence < EVIDENCE_VISIBLE;
    return sql->version.known && sql->version.value < passed->version &&
           passed->evidence < EVIDENCE_VERIFIED;
}

bool table_is_within_lag(const struct table_facts *facts, const struct check_policy *policy,
                         const struct table_verdict *verdict)
{
    const struct table_history *history = facts->history;
    int64_t since_ms = table_behind_since_ms(facts, policy->now_ms);
    bool was_sound = !table_history_has_failure(history) && !is_in_doubt(history, policy) &&
                     history->passed.evidence >= policy->min_evidence &&
                     !sql_doubts_pass(facts, verdict);
    return policy->mode == MODE_CHECK && table_has_log(facts) && was_sound && since_ms != 0 &&
           policy->now_ms - since_ms < policy->max_lag_ms;
}
