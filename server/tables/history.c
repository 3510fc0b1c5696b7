#include "lakesync/tables/history.h"

#include "lakesync/tables/judge.h"
#include "lakesync/tables/lag.h"

/* Later than any sync, and still exact as a JSON number. */
#define NO_SYNC_IS_LATER_MS (INT64_C(1) << 52)

static const struct field failure_fields[] = {
    {"since", FIELD_TIME, offsetof(struct table_failure, since_ms)},
    {"last_synced_at", FIELD_TIME, offsetof(struct table_failure, last_synced_at_ms)},
    {"error", FIELD_OBJECT, offsetof(struct table_failure, error), &remark_shape},
    {"_outcome", FIELD_ENUM, offsetof(struct table_failure, outcome), .names = outcome_names},
    FIELD("_refresh", struct table_failure, refresh),
    FIELD("_failed_at", struct table_failure, failed_at_ms),
    FIELD("_covered_until", struct table_failure, covered_until_ms),
    FIELD("_must_reach", struct table_failure, must_reach),
    FIELD("_shown", struct table_failure, shown),
};
const struct shape table_failure_shape = SHAPE(struct table_failure, failure_fields);

static const struct field fields[] = {
    {"failure", FIELD_OBJECT, offsetof(struct table_history, failure), &table_failure_shape},
    {"sql_failure", FIELD_OBJECT, offsetof(struct table_history, sql_failure),
     &table_failure_shape},
    FIELD("may_be_dropped", struct table_history, may_be_dropped),
    FIELD("is_ignored", struct table_history, is_ignored),
    {"head", FIELD_OBJECT, offsetof(struct table_history, head), &head_shape},
    {"engine", FIELD_ENUM, offsetof(struct table_history, engine), .names = sync_engine_names},
    FIELD("is_listed", struct table_history, is_listed),
    FIELD("has_no_log", struct table_history, has_no_log),
    FIELD("behind_since", struct table_history, behind_since_ms),
    FIELD("was_tried", struct table_history, was_tried),
    FIELD("was_queried", struct table_history, was_queried),
    FIELD("lost_refresh", struct table_history, doubt.lost_refresh),
    FIELD("is_in_doubt", struct table_history, doubt.is_open),
    FIELD("doubted_sync", struct table_history, doubt.last_synced_at_ms),
    FIELD("version", struct table_history, passed.version),
    FIELD("etag", struct table_history, passed.etag),
    {"schema", FIELD_POINTER, offsetof(struct table_history, schema), &table_schema_shape},
    FIELD("arrived_columns", struct table_history, arrived_columns),
    {"evidence", FIELD_ENUM, offsetof(struct table_history, passed.evidence),
     .names = evidence_names},
};
const struct shape table_history_shape = SHAPE(struct table_history, fields);

const struct table_history no_table_history = {0};

bool table_history_has_failure(const struct table_history *history)
{
    return history->failure.outcome != OUTCOME_NONE || history->sql_failure.outcome != OUTCOME_NONE;
}

bool table_history_may_have_failure(const struct table_history *history)
{
    return table_history_has_failure(history) ||
           history->doubt.last_synced_at_ms == NO_SYNC_IS_LATER_MS;
}

const struct table_failure *table_history_failure(const struct table_history *history)
{
    if (!table_history_has_failure(history) || history->may_be_dropped)
        return NULL;
    return history->failure.outcome != OUTCOME_NONE ? &history->failure : &history->sql_failure;
}

bool table_columns_were_behind(const struct table_history *history)
{
    return text_equal(history->sql_failure.error.code, SCHEMA_BEHIND);
}

bool table_history_has_passed_head(const struct table_history *history)
{
    return history->passed.version == history->head.commit.version &&
           text_equal(history->passed.etag, history->head.etag) && !history->doubt.is_open;
}

struct table_history table_history_in_doubt(const char *name, int64_t lost_refresh)
{
    return (struct table_history){name, .doubt = {lost_refresh, true, NO_SYNC_IS_LATER_MS}};
}

bool table_history_shows_table(const struct table_history *history)
{
    return history->head.state == FACT_KNOWN || history->has_no_log ||
           table_history_has_failure(history);
}

bool table_history_is_empty(const struct table_history *history)
{
    return record_equal(&table_history_shape, history, &no_table_history);
}

static bool has_row(const struct table_facts *facts, enum row_state state, int64_t after_refresh)
{
    return table_is_reported(facts) && facts->report.row.state == state &&
           facts->report.refresh > after_refresh;
}

static bool was_synced_since(const struct table_facts *facts, const struct table_failure *failure)
{
    /* If the failure came without a sync time, only a sync after it counts. */
    int64_t known_ms =
        failure->last_synced_at_ms ? failure->last_synced_at_ms : failure->failed_at_ms;
    return has_row(facts, ROW_NOT_RUN, failure->refresh) &&
           facts->report.row.last_synced_at_ms > known_ms;
}

bool table_failure_stands(const struct table_facts *facts)
{
    const struct table_failure *failure = &facts->history->failure;
    return failure->outcome != OUTCOME_NONE && !has_row(facts, ROW_SUCCESS, failure->refresh) &&
           !was_synced_since(facts, failure);
}

bool table_sql_failure_stands(const struct table_facts *facts)
{
    const struct table_failure *failure = &facts->history->sql_failure;
    /* The old engine will never show the version to reach, so a later sync has to do. */
    bool is_synced = facts->report.row.engine != ENGINE_V2 && failure->must_reach.known &&
                     !table_columns_were_behind(facts->history) && !failure->shown.known &&
                     was_synced_since(facts, failure);
    return failure->outcome != OUTCOME_NONE && !has_row(facts, ROW_SUCCESS, failure->refresh) &&
           !is_synced;
}

struct table_doubt table_doubt_after_report(const struct table_facts *facts,
                                            const struct check_policy *policy)
{
    struct table_doubt doubt = facts->history->doubt;
    const struct report_row *row = &facts->report.row;
    if (!table_is_reported(facts))
        return doubt;
    if (doubt.lost_refresh < policy->lost_refresh && facts->report.refresh > policy->lost_refresh)
        doubt = (struct table_doubt){policy->lost_refresh, true, row->last_synced_at_ms};
    bool is_answered =
        row->state != ROW_NOT_RUN || row->last_synced_at_ms > doubt.last_synced_at_ms;
    if (is_answered && facts->report.refresh > doubt.lost_refresh)
        return (struct table_doubt){doubt.lost_refresh};
    return doubt;
}

/* A head from before a refresh says nothing of what that refresh failed to take in. */
static bool is_proved(const struct table_facts *facts, const struct table_verdict *verdict,
                      int64_t refresh)
{
    return verdict->source >= SOURCE_LOG && verdict->outcome != OUTCOME_NONE &&
           !outcome_is_failure(verdict->outcome) && verdict->evidence > EVIDENCE_REPORTED &&
           table_has_log(facts) && !verdict->warning && facts->delta.after_refresh >= refresh;
}

static struct table_failure fail_anew(const struct table_failure *old,
                                      const struct table_facts *facts, enum outcome outcome,
                                      struct problem error, const struct check_policy *policy)
{
    const struct report_fact *report = &facts->report;
    bool was_failing = old->outcome != OUTCOME_NONE;
    bool is_same_sync = was_failing && old->last_synced_at_ms == report->row.last_synced_at_ms;
    return (struct table_failure){
        .outcome = outcome,
        .error = error,
        .since_ms = was_failing ? old->since_ms : policy->now_ms,
        .refresh = policy->newest_refresh,
        .failed_at_ms = policy->now_ms,
        .last_synced_at_ms = report->row.last_synced_at_ms,
        .covered_until_ms = is_same_sync ? old->covered_until_ms : report->covered_until_ms,
    };
}

static struct table_failure next_failure(const struct table_facts *facts,
                                         const struct table_verdict *verdict,
                                         const struct check_policy *policy)
{
    const struct table_failure *old = &facts->history->failure;
    const struct report_fact *report = &facts->report;
    /* A name that Fabric cannot find may be the caller's slip, unless it has synced before. */
    if (report->row.state == ROW_FAILURE &&
        (table_is_reported(facts) || report->row.last_synced_at_ms > 0)) {
        bool is_news = report->refresh >= policy->newest_refresh && report->refresh > old->refresh;
        return is_news ? fail_anew(old, facts, OUTCOME_FAILED, report->row.error, policy) : *old;
    }
    if (table_failure_stands(facts))
        return is_proved(facts, verdict, old->refresh) ? (struct table_failure){0} : *old;
    bool is_stale = verdict->outcome == OUTCOME_STALE && verdict->source == SOURCE_LOG;
    bool is_undiscovered = verdict->outcome == OUTCOME_MISSING && !table_is_reported(facts) &&
                           report->was_full && (table_has_log(facts) || report->row.status);
    return is_stale || is_undiscovered ? fail_anew(&no_table_history.failure, facts,
                                                   verdict->outcome, verdict->error, policy)
                                       : (struct table_failure){0};
}

static bool has_reached(const struct table_facts *facts, const struct table_verdict *verdict,
                        const struct table_failure *failure)
{
    struct maybe_integer version = facts->sql.version;
    if (verdict->source != SOURCE_SQL || outcome_is_failure(verdict->outcome))
        return false;
    if (!failure->must_reach.known || (version.known && version.value >= failure->must_reach.value))
        return true;
    /* A recreated table never reaches the old version, so a later head counts as well. */
    return verdict->evidence == EVIDENCE_VERIFIED &&
           (facts->delta.head.commit.version >= failure->must_reach.value ||
            facts->delta.after_refresh > failure->refresh);
}

/* A job may be canceled or lose the route while it waits, so what it has seen counts at once. The
 * rows of a test table do not: without a version, other jobs could not wait for them. */
static bool is_shown_lacking(const struct table_facts *facts, const struct table_verdict *verdict)
{
    const struct sql_fact *sql = &facts->sql;
    return verdict->source == SOURCE_SQL && outcome_is_failure(verdict->outcome) &&
           (verdict->need == NEED_NOTHING || sql->version.known || !sql->listed_as.name ||
            sql->is_blocked || text_equal(verdict->error.code, SCHEMA_BEHIND));
}

static struct table_failure next_sql_failure(const struct table_facts *facts,
                                             const struct table_verdict *verdict,
                                             const struct check_policy *policy)
{
    const struct table_failure *old =
        table_sql_failure_stands(facts) ? &facts->history->sql_failure : &no_table_history.failure;
    if (!is_shown_lacking(facts, verdict))
        return verdict->need == NEED_NOTHING && has_reached(facts, verdict, old)
                   ? (struct table_failure){0}
                   : *old;
    /* Columns can be checked on either engine, so there is no version to reach for them. */
    bool lacks_version =
        facts->sql.listed_as.name && !text_equal(verdict->error.code, SCHEMA_BEHIND);
    if (text_equal(old->error.code, verdict->error.code) &&
        old->refresh >= policy->newest_refresh &&
        (!lacks_version || old->must_reach.value >= facts->delta.head.commit.version))
        return *old;
    struct table_failure failure = fail_anew(old, facts, verdict->outcome, verdict->error, policy);
    failure.must_reach = old->must_reach;
    failure.shown = facts->sql.version;
    /* A head that was read before the old failure must not lower the version to reach. */
    bool is_outdated = facts->delta.after_refresh < old->refresh &&
                       facts->delta.head.commit.version < old->must_reach.value;
    if (lacks_version && table_has_log(facts) && !is_outdated)
        failure.must_reach = (struct maybe_integer){true, facts->delta.head.commit.version};
    return failure;
}

static struct table_pass next_pass(const struct table_facts *facts,
                                   const struct table_verdict *verdict)
{
    const struct head *head = &facts->delta.head;
    struct table_pass old = facts->history->passed;
    bool is_checked =
        verdict->warning ? verdict->only_data_changed : verdict->evidence > EVIDENCE_REPORTED;
    if (verdict->need != NEED_NOTHING || outcome_is_failure(verdict->outcome) || !is_checked ||
        !table_has_log(facts) || !head->etag)
        return old;
    struct table_pass pass = {head->commit.version, head->etag,
                              verdict->warning ? EVIDENCE_REPORTED : verdict->evidence};
    bool is_same = old.version == pass.version && text_equal(old.etag, pass.etag);
    return is_same && old.evidence > pass.evidence ? old : pass;
}

/* A full report omits it, and OneLake has shown no log since it last failed. */
static bool is_removed(const struct table_facts *facts)
{
    const struct table_history *history = facts->history;
    if (!facts->report.was_full || facts->report.row.status || table_has_log(facts))
        return false;
    return !table_history_may_have_failure(history) ||
           (facts->delta.head.state == FACT_KNOWN &&
            facts->delta.after_refresh >=
                max_i64(history->failure.refresh, history->sql_failure.refresh));
}

static void take_schema(struct table_history *history, const struct table_facts *facts)
{
    const struct table_schema *schema = table_schema_at_head(facts);
    if (schema && schema->state == FACT_KNOWN && schema->etag)
        history->schema = schema;
    if (schema && facts->sql.columns && table_columns_have_arrived(facts))
        history->arrived_columns = schema->columns_etag;
}

/* A check changes a history only where SQL contradicts it, or later jobs would go on trusting it. A
 * watch does not undo what a job has said about ignoring a table. */
static struct table_history update_unrefreshed(struct table_history history,
                                               const struct table_facts *facts,
                                               const struct table_verdict *verdict,
                                               const struct check_policy *policy)
{
    if (policy->mode == MODE_SYNC || verdict->need != NEED_NOTHING)
        return history;
    if (policy->mode == MODE_CHECK) {
        if (table_head_has_passed(facts) && is_shown_lacking(facts, verdict))
            history.sql_failure = next_sql_failure(facts, verdict, policy);
        return history;
    }
    if (policy->mode == MODE_ONLY_CHANGED || table_history_is_empty(&history))
        history.is_ignored = facts->is_ignored &&
                             (facts->delta.head.folder.name || table_history_shows_table(&history));
    if (!facts->is_ignored)
        table_history_take_head(&history, facts, verdict, policy);
    take_schema(&history, facts);
    return history;
}

struct table_history table_history_update(const struct table_facts *facts,
                                          const struct table_verdict *verdict,
                                          const struct check_policy *policy)
{
    struct table_history history = *facts->history;
    history.name = text_or(history.name, facts->key.name);
    if (facts->report.refresh == 0)
        return update_unrefreshed(history, facts, verdict, policy);
    if (is_removed(facts))
        return (struct table_history){history.name};
    history.failure = next_failure(facts, verdict, policy);
    history.sql_failure = next_sql_failure(facts, verdict, policy);
    history.doubt = table_doubt_after_report(facts, policy);
    if (is_proved(facts, verdict, history.doubt.lost_refresh))
        history.doubt = (struct table_doubt){history.doubt.lost_refresh};
    history.passed = next_pass(facts, verdict);
    history.is_ignored = facts->is_ignored && (table_is_reported(facts) || table_has_log(facts));
    table_history_take_head(&history, facts, verdict, policy);
    if (table_has_log(facts))
        history.is_listed = table_is_reported(facts);
    take_schema(&history, facts);
    if (facts->report.row.status || table_has_log(facts))
        history.may_be_dropped = false;
    else if (verdict->outcome == OUTCOME_NONE && verdict->warning)
        history.may_be_dropped = table_history_has_failure(&history);
    return history;
}
