#include "lakesync/tables/facts.h"

#include "lakesync/tables/history.h"

static const struct field columns_fields[] = {
    FIELD("digest", struct sql_columns, digest),
    FIELD("names", struct sql_columns, names),
    FIELD("is_compared", struct sql_columns, is_compared),
    FIELD("difference", struct sql_columns, difference),
};
static const struct shape columns_shape = SHAPE(struct sql_columns, columns_fields);

static const struct field sql_fields[] = {
    {"state", FIELD_ENUM, offsetof(struct sql_fact, state), .names = fact_state_names},
    {"listed_as", FIELD_INLINE, offsetof(struct sql_fact, listed_as), &table_name_shape},
    FIELD("version", struct sql_fact, version),
    FIELD("is_blocked", struct sql_fact, is_blocked),
    FIELD("procedure_was_called", struct sql_fact, procedure_was_called),
    FIELD("follows_procedure", struct sql_fact, follows_procedure),
    FIELD("trouble", struct sql_fact, trouble),
    FIELD("timestamp_us", struct sql_fact, timestamp_us),
    {"log_state", FIELD_ENUM, offsetof(struct sql_fact, log_state), .names = fact_state_names},
    FIELD("covers_head", struct sql_fact, covers_head),
    {"search", FIELD_POINTER, offsetof(struct sql_fact, search), &log_search_shape},
    {"columns", FIELD_POINTER, offsetof(struct sql_fact, columns), &columns_shape},
};
static const struct shape sql_shape = SHAPE(struct sql_fact, sql_fields);

static const struct field fields[] = {
    FIELD("shown_as", struct table_facts, key.name),
    FIELD("schema", struct table_facts, key.parts.schema),
    FIELD("table", struct table_facts, key.parts.name),
    FIELD("has_case_twin", struct table_facts, key.has_case_twin),
    FIELD("is_named", struct table_facts, is_named),
    FIELD("is_test", struct table_facts, is_test),
    FIELD("is_ignored", struct table_facts, is_ignored),
    FIELD("refresh", struct table_facts, report.refresh),
    {"row", FIELD_INLINE, offsetof(struct table_facts, report.row), &report_row_shape},
    FIELD("covered_until", struct table_facts, report.covered_until_ms),
    FIELD("suggestion", struct table_facts, report.suggestion),
    FIELD("tries", struct table_facts, report.tries),
    FIELD("was_full", struct table_facts, report.was_full),
    FIELD("was_missed", struct table_facts, report.was_missed),
    {"head", FIELD_OBJECT, offsetof(struct table_facts, delta.head), &head_shape},
    FIELD("after_refresh", struct table_facts, delta.after_refresh),
    FIELD("precedes_report", struct table_facts, delta.precedes_report),
    {"changes", FIELD_POINTER, offsetof(struct table_facts, delta.changes), &log_search_shape},
    {"delta_schema", FIELD_POINTER, offsetof(struct table_facts, delta.schema),
     &table_schema_shape},
    {"sql", FIELD_OBJECT, offsetof(struct table_facts, sql), &sql_shape},
};
const struct shape table_facts_shape = SHAPE(struct table_facts, fields);

bool table_is_required(const struct table_facts *facts)
{
    return facts->is_named || facts->is_test;
}

bool table_has_log(const struct table_facts *facts)
{
    return facts->delta.head.state == FACT_KNOWN && facts->delta.head.commit.at_ms != 0;
}

bool table_is_reported(const struct table_facts *facts)
{
    const struct report_fact *report = &facts->report;
    const struct report_row *row = &report->row;
    bool is_not_found = !report->was_full && text_equal(row->error.code, "DeltaTableNotFound");
    /* A table that was not found does not arrive by being passed over without ever a sync. */
    bool never_arrived =
        report->was_missed && row->state == ROW_NOT_RUN && row->last_synced_at_ms == 0;
    return row->status && !is_not_found && !never_arrived;
}

const struct table_schema *table_schema_at_head(const struct table_facts *facts)
{
    const struct table_schema *kept = facts->history ? facts->history->schema : NULL;
    const struct head *head = &facts->delta.head;
    bool is_current = kept && table_has_log(facts) && kept->version == head->commit.version &&
                      text_equal(kept->etag, head->etag);
    return is_current ? kept : facts->delta.schema;
}

bool table_columns_have_arrived(const struct table_facts *facts)
{
    const struct table_schema *schema = table_schema_at_head(facts);
    const struct sql_columns *shown = facts->sql.columns;
    if (!schema || schema->state != FACT_KNOWN)
        return false;
    if (shown)
        return text_equal(shown->digest, schema->digest) ||
               (shown->is_compared && !shown->difference);
    return text_equal(facts->history->arrived_columns, schema->columns_etag) &&
           !table_columns_were_behind(facts->history);
}

bool table_needs_sql_columns(const struct table_facts *facts)
{
    const struct table_schema *schema = table_schema_at_head(facts);
    return schema && schema->state == FACT_KNOWN && !facts->is_test &&
           !table_columns_have_arrived(facts);
}
