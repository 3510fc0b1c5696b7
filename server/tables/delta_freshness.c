#include "lakesync/tables/delta_freshness.h"

#include "lakesync/base/time.h"

/* Allowed between OneLake's clock and Fabric's. */
#define SKEW_MS SECOND_MS

/* A commit before this time is known to be part of the table's last sync. */
static int64_t synced_before_ms(const struct table_facts *facts)
{
    const struct table_failure *failure = &facts->history->failure;
    int64_t covered_until_ms = facts->report.covered_until_ms;
    if (table_failure_stands(facts) &&
        failure->last_synced_at_ms == facts->report.row.last_synced_at_ms)
        covered_until_ms = min_i64(covered_until_ms, failure->covered_until_ms);
    return covered_until_ms - SKEW_MS - SECOND_MS; /* A commit's time has lost its fraction. */
}

static bool is_after_sync(const struct table_facts *facts, const struct check_policy *policy,
                          struct commit commit)
{
    int64_t synced_at_ms = facts->report.row.last_synced_at_ms;
    /* A test table must be seen to arrive, so it gets no benefit of the doubt about clocks. */
    if (facts->is_test)
        return commit.at_ms != 0 &&
               synced_at_ms * 1000 < max_i64(commit.at_ms * 1000, policy->test_timestamp_us);
    return commit.at_ms > synced_at_ms + SKEW_MS;
}

/* An earlier job saw Fabric sync this very commit, which settles what close times cannot. */
static bool has_passed(const struct table_facts *facts)
{
    const struct table_pass *passed = &facts->history->passed;
    const struct head *head = &facts->delta.head;
    return passed->evidence >= EVIDENCE_CONSISTENT && passed->version == head->commit.version &&
           text_equal(passed->etag, head->etag);
}

/* Only where data may load apart from the refresh does the kind of a change matter. */
static bool wants_schema(const struct table_facts *facts, const struct check_policy *policy)
{
    enum sync_engine engine = facts->report.row.engine;
    return engine == ENGINE_V2 || (engine == ENGINE_UNKNOWN && policy->verify == VERIFY_SQL);
}

struct log_search delta_freshness_search(const struct table_facts *facts,
                                         const struct check_policy *policy)
{
    const struct log_search *search = facts->delta.changes;
    const struct table_pass *passed = &facts->history->passed;
    int64_t from_ms = max_i64(1, synced_before_ms(facts));
    if (search && search->from_ms <= from_ms &&
        (search->wants_schema || !wants_schema(facts, policy)))
        return *search;
    return (struct log_search){.next_version = facts->delta.head.commit.version,
                               .after_version = -1,
                               .from_ms = from_ms,
                               .wants_schema = wants_schema(facts, policy),
                               .passed_version = passed->version,
                               .passed_etag = passed->etag};
}

static struct delta_freshness unknown(const char *why)
{
    return (struct delta_freshness){FRESHNESS_UNKNOWN, .why = why};
}

static struct delta_freshness weigh_changes(const struct table_facts *facts,
                                            const struct check_policy *policy,
                                            const struct log_search *search)
{
    int64_t before_ms = synced_before_ms(facts);
    struct commit change = search->change;
    if (change.at_ms == 0 && search->state == FACT_UNAVAILABLE)
        return unknown(search->trouble);
    if (change.at_ms == 0 || change.at_ms < before_ms)
        return (struct delta_freshness){FRESHNESS_CONSISTENT};
    if (is_after_sync(facts, policy, search->schema_change))
        return (struct delta_freshness){FRESHNESS_BEHIND, search->schema_change};
    struct delta_freshness found = {FRESHNESS_DATA_BEHIND, change};
    if (!is_after_sync(facts, policy, change))
        found = unknown("its last change and its last sync are too close in time to be told apart");
    else if (!search->wants_schema)
        found.freshness = FRESHNESS_BEHIND;
    found.only_data_changed = search->wants_schema && search->state == FACT_KNOWN &&
                              search->schema_change.at_ms < max_i64(1, before_ms);
    return found;
}

struct delta_freshness delta_freshness_of(const struct table_facts *facts,
                                          const struct check_policy *policy)
{
    const struct head *head = &facts->delta.head;
    if (head->state == FACT_NOT_ASKED)
        return (struct delta_freshness){FRESHNESS_NEEDS_HEAD};
    if (!table_has_log(facts))
        return unknown(text_or(head->trouble, "no Delta log was found for it"));
    if (facts->report.row.last_synced_at_ms == 0) {
        bool must_have_synced = facts->is_test || table_doubt_after_report(facts, policy).is_open;
        return must_have_synced ? (struct delta_freshness){FRESHNESS_BEHIND, head->commit}
                                : unknown("Fabric gives no time for its last sync");
    }
    if (head->commit.at_ms < synced_before_ms(facts) ||
        (has_passed(facts) && !is_after_sync(facts, policy, head->commit)))
        return (struct delta_freshness){FRESHNESS_CONSISTENT};
    struct log_search search = delta_freshness_search(facts, policy);
    if (search.state == FACT_NOT_ASKED)
        return (struct delta_freshness){FRESHNESS_NEEDS_CHANGES};
    return weigh_changes(facts, policy, &search);
}
