#include "lakesync/tables/judge.h"

/* The schema is wanted for findings, for the columns that SQL should show, and for the cause of a
 * failure. A table that fails anyway, or is ignored, does not wait out a fault for it. */
static enum table_need need_schema(const struct table_facts *facts,
                                   const struct check_policy *policy,
                                   const struct table_verdict *verdict)
{
    bool is_failing = outcome_is_failure(verdict->outcome);
    bool lacks_cause = is_failing && !problem_is_owners(&verdict->error);
    bool is_wanted =
        lacks_cause || policy->verify > VERIFY_FABRIC || table_sql_failure_stands(facts);
    bool is_optional = (is_failing && !verdict->only_data_changed) || facts->is_ignored;
    if (!is_wanted || verdict->outcome == OUTCOME_NONE ||
        (is_optional && facts->delta.head.faults > 0))
        return NEED_NOTHING;
    if (facts->delta.head.state == FACT_NOT_ASKED)
        return NEED_HEAD;
    return table_has_log(facts) && !table_schema_at_head(facts) ? NEED_SCHEMA : NEED_NOTHING;
}

/* Why the table's schema is not known, or NULL if it is. */
static const char *schema_trouble(const struct table_facts *facts)
{
    const struct table_schema *schema = table_schema_at_head(facts);
    if (schema && schema->state == FACT_KNOWN)
        return NULL;
    return text_or(schema ? schema->trouble : facts->delta.head.trouble,
                   "no Delta log was found for it");
}

static struct table_verdict unverified(struct table_verdict verdict, const char *message)
{
    verdict.outcome = OUTCOME_UNVERIFIED;
    verdict.error = (struct problem){"insufficient_evidence", message};
    return verdict;
}

/* Also for a folder that is not known to be a table, if part of it could not be read. */
static struct table_verdict require_findings(struct arena *arena, const struct table_facts *facts,
                                             struct table_verdict verdict)
{
    const struct head *head = &facts->delta.head;
    const char *why = head->notes ? head->notes->trouble : NULL;
    if (outcome_is_fresh(verdict.outcome))
        why = text_or(schema_trouble(facts), why);
    else if (verdict.outcome == OUTCOME_NONE)
        why = text_or(verdict.warning, why);
    else
        return verdict;
    return why ? unverified(
                     verdict,
                     text_format(arena,
                                 "fail_on_findings is set, and it cannot be checked for them: %s",
                                 why))
               : verdict;
}

/* From `visible` on, evidence includes the columns, which cannot be compared without the schema. */
static struct table_verdict require_columns(struct arena *arena, const struct table_facts *facts,
                                            struct table_verdict verdict, enum evidence wanted)
{
    const char *why = schema_trouble(facts);
    if (!why || wanted < EVIDENCE_VISIBLE || facts->is_test || !outcome_is_fresh(verdict.outcome))
        return verdict;
    return unverified(
        verdict, text_format(arena, "min_evidence is %s, and its columns cannot be compared: %s",
                             evidence_names[wanted], why));
}

static bool needs_sql(const struct table_facts *facts, const struct check_policy *policy,
                      const struct table_verdict *verdict)
{
    if (policy->mode == MODE_CHECK)
        return policy->verify == VERIFY_SQL && verdict->need == NEED_NOTHING &&
               table_has_log(facts) && !facts->is_ignored;
    if (facts->report.refresh == 0)
        return false;
    bool is_asked = policy->verify == VERIFY_SQL || table_sql_failure_stands(facts);
    bool may_pass = outcome_is_fresh(verdict->outcome) || verdict->only_data_changed;
    return is_asked && may_pass && verdict->need == NEED_NOTHING && !facts->is_ignored;
}

static struct table_verdict require_evidence(struct arena *arena, struct table_verdict verdict,
                                             enum evidence wanted)
{
    /* Being listed by the endpoint does not make up for a log that could not confirm the report. */
    enum evidence given = verdict.warning ? EVIDENCE_REPORTED : verdict.evidence;
    /* A warning without an outcome is about a folder that may be a table. */
    bool would_pass =
        outcome_is_fresh(verdict.outcome) || (verdict.outcome == OUTCOME_NONE && verdict.warning);
    if (!would_pass || given >= wanted)
        return verdict;
    const char *why = given == EVIDENCE_VISIBLE ? "the SQL endpoint shows no version for it"
                                                : "no further check was made";
    return unverified(verdict, text_format(arena, "min_evidence is %s, and it is only %s: %s",
                                           evidence_names[wanted], evidence_names[given],
                                           text_or(verdict.warning, why)));
}

struct table_verdict table_judge(struct arena *arena, const struct table_facts *facts,
                                 const struct check_policy *policy)
{
    bool is_unrefreshed = facts->report.refresh == 0 && policy->mode != MODE_SYNC;
    struct table_verdict verdict =
        (is_unrefreshed ? table_judge_head : table_judge_report)(arena, facts, policy);
    if (is_unrefreshed && facts->delta.head.state == FACT_NOT_ASKED)
        return verdict;
    if (verdict.need == NEED_NOTHING)
        verdict.need = need_schema(facts, policy, &verdict);
    if (needs_sql(facts, policy, &verdict))
        verdict = table_judge_sql(arena, facts, policy, verdict);
    if (verdict.need != NEED_NOTHING || facts->is_ignored)
        return verdict;
    verdict.is_within_lag = !outcome_is_fresh(verdict.outcome) &&
                            table_is_within_lag(facts, policy, &verdict) &&
                            !(policy->needs_schema && schema_trouble(facts));
    verdict = require_evidence(arena, verdict, policy->min_evidence);
    verdict = require_columns(arena, facts, verdict, policy->min_evidence);
    return policy->needs_schema ? require_findings(arena, facts, verdict) : verdict;
}

bool problem_is_owners(const struct problem *error)
{
    return text_equal(error->code, "AdalRetryException");
}

const char *table_hint(const struct table_facts *facts, const struct table_verdict *verdict)
{
    const struct table_schema *schema = table_schema_at_head(facts);
    bool knows_schema = schema && schema->state == FACT_KNOWN;
    if (problem_is_owners(&verdict->error))
        return "The lakehouse owner's sign-in has expired. Have them sign in, or take the item "
               "over.";
    if (text_equal(verdict->error.code, NEVER_PASSED))
        return "Its columns and features were checked all the same. To learn whether it is fresh, "
               "sync it once with verify onelake, or on the new engine check it with verify sql.";
    if (text_equal(verdict->error.code, CHANGED))
        return "Fabric's own background sync may have taken the change in. Sync it to be sure, or "
               "allow recent changes with max_lag_seconds.";
    if (verdict->outcome == OUTCOME_UNVERIFIED)
        return "Nothing shows that the table is behind, but the proof that the request asks for "
               "cannot be had. Mend the cause in the table's error, or ask for less.";
    if (verdict->outcome == OUTCOME_FAILED && verdict->source == SOURCE_HISTORY)
        return "The table failed to sync and Fabric has not tried it since. Write to it again, "
               "sync it with recreate_tables, or list it in ignore_tables.";
    if (verdict->outcome == OUTCOME_STALE)
        return "The endpoint has not taken in the table's newest commit. Sync again; if it stays "
               "behind, sync it with recreate_tables.";
    if (verdict->outcome == OUTCOME_MISSING && knows_schema)
        return "The endpoint does not show this Delta table, though its schema has nothing that is "
               "known to keep it out. Sync again; if it stays away, check its name for spaces and "
               "punctuation.";
    if (verdict->outcome == OUTCOME_MISSING && table_has_log(facts))
        return "The endpoint does not show this Delta table. Check that it uses no feature that "
               "the endpoint lacks, such as column mapping by id or V2 checkpoints, and sync "
               "again.";
    if (verdict->outcome == OUTCOME_MISSING)
        return "Check the name, its schema and its case, and that it is a Delta table under "
               "Tables.";
    if (knows_schema)
        return "Mend the table as its error says. Its schema has nothing that is known to fail a "
               "sync; foreign keys and row security on the endpoint are common causes. To go on "
               "without it, list it in ignore_tables.";
    return "Mend the table as its error says: unsupported column types, column mapping, foreign "
           "keys and row security are common causes. To go on without it, list it in "
           "ignore_tables.";
}
