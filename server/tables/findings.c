#include "lakesync/tables/findings.h"

#include "lakesync/tables/finding_rules.h"
#include "lakesync/tables/judge.h"

enum { QUOTED_ERROR_SIZE_MAX = 400 };

const char mirror_finding_code[] = "mirror_not_replicating";

static const struct field fields[] = {
    FIELD("table", struct finding, table),     FIELD("code", struct finding, code),
    FIELD("subject", struct finding, subject), FIELD("message", struct finding, message),
    FIELD("hint", struct finding, hint),       FIELD("_is_cause", struct finding, is_cause),
};
const struct shape finding_shape = SHAPE(struct finding, fields);

/* As an identifier of Spark SQL. */
static const char *quote(struct arena *arena, const char *name)
{
    struct buffer out = {.arena = arena};
    buffer_add_text(&out, "`");
    for (const char *at = name; *at; at++)
        buffer_add(&out, *at == '`' ? "``" : at, *at == '`' ? 2 : 1);
    buffer_add_text(&out, "`");
    return out.data;
}

static const char *hint_of(struct arena *arena, const struct finding_rule *rule,
                           struct table_name table)
{
    if (!rule->alteration)
        return rule->hint;
    const char *name = quote(arena, table.name);
    if (table.schema)
        name = text_format(arena, "%s.%s", quote(arena, table.schema), name);
    return text_format(arena, "%s ALTER TABLE %s %s", rule->hint, name, rule->alteration);
}

static const struct table_schema *schema_of(const struct table_facts *facts)
{
    static const struct table_schema unknown;
    const struct table_schema *schema = table_schema_at_head(facts);
    return schema && schema->state == FACT_KNOWN ? schema : &unknown;
}

static struct finding conversion_finding(struct arena *arena, const struct table_facts *facts,
                                         const char *error)
{
    return (struct finding){
        facts->key.name, "conversion_failed", "_delta_log/latest_conversion_log.txt",
        text_format(arena,
                    "OneLake could not convert this Iceberg table, so the SQL endpoint %s: %s",
                    table_has_log(facts) ? "lacks its newest changes" : "does not show it",
                    text_clip(arena, error, QUOTED_ERROR_SIZE_MAX)),
        "Mend the Iceberg table as the error says, and write to it so that OneLake tries again."};
}

void table_findings(struct arena *arena, const struct table_facts *facts,
                    const struct table_verdict *verdict, struct findings *out)
{
    static const struct folder_notes no_notes;
    const struct head *head = &facts->delta.head;
    struct rule_input input = {
        schema_of(facts), head->notes ? head->notes : &no_notes,
        facts->report.row.engine == ENGINE_V2 ||
            (facts->report.refresh == 0 && facts->history && facts->history->engine == ENGINE_V2) ||
            facts->sql.is_blocked || facts->sql.version.known};
    bool is_failing = outcome_is_failure(verdict->outcome) && !problem_is_owners(&verdict->error);
    if (input.notes->conversion_error) {
        struct finding finding = conversion_finding(arena, facts, input.notes->conversion_error);
        finding.is_cause = is_failing && !table_has_log(facts);
        LIST_ADD(arena, out, finding);
    }
    EACH(rule, &finding_rules) {
        const char *subject = finding_rule_match(rule, &input);
        if (subject && (rule->scope == ALWAYS || is_failing))
            LIST_ADD(arena, out,
                     (struct finding){facts->key.name, rule->code, subject, rule->message,
                                      hint_of(arena, rule, head->folder), is_failing});
    }
}

static const char *cast_of(struct arena *arena, const struct column *column)
{
    static const char *const nested[] = {"struct", "array", "map", NULL};
    const char *name = quote(arena, column->name);
    if (text_index(nested, column->type) >= 0)
        return text_format(arena, "Write it as JSON text: to_json(%s)", name);
    if (text_equal(column->type, "timestamp_ntz"))
        return text_format(arena, "Write it with a time zone: CAST(%s AS TIMESTAMP)", name);
    return text_format(arena, "Write it as text: CAST(%s AS STRING)", name);
}

int64_t column_findings(struct arena *arena, const struct table_facts *facts, struct findings *out)
{
    const struct table_schema *schema = schema_of(facts);
    int64_t left_out = schema->dropped_count;
    EACH(column, &schema->dropped) {
        /* A variant does more harm than to be dropped, and has a finding about the table. */
        bool is_variant = text_equal(column->type, "variant");
        if (!is_variant && out->count >= FINDINGS_MAX)
            continue;
        left_out--;
        if (is_variant)
            continue;
        const char *message = text_format(arena,
                                          "The SQL endpoint leaves out the column %s: Microsoft's "
                                          "map of types has none for %s.",
                                          column->name, column->type);
        LIST_ADD(arena, out,
                 (struct finding){facts->key.name, "column_dropped", column->name, message,
                                  cast_of(arena, column)});
    }
    return left_out;
}

struct finding misplaced_finding(struct arena *arena, const char *folder, struct table_name home)
{
    return (struct finding){
        NULL, "misplaced_table", text_format(arena, "Tables/%s", folder),
        text_format(arena,
                    "The SQL endpoint does not show the Delta table in Tables/%s: in an item %s "
                    "schemas, it looks only at Tables/%sTABLE.",
                    folder, home.schema ? "with" : "without", home.schema ? "SCHEMA/" : ""),
        text_format(arena, "Write it to Tables/%s%s%s instead.", text_or(home.schema, ""),
                    home.schema ? "/" : "", home.name)};
}

struct finding mirror_finding(struct arena *arena, bool is_table, const char *status,
                              const char *error)
{
    return (struct finding){
        NULL, mirror_finding_code, status,
        text_format(arena,
                    "Fabric gives the status of %s as %s, so the SQL endpoint may match OneLake "
                    "and still lag behind the source%s%s",
                    is_table ? "the table's replication" : "the mirror", status, error ? ": " : ".",
                    text_clip(arena, text_or(error, ""), QUOTED_ERROR_SIZE_MAX)),
        "Open the mirrored database in Fabric, mend what its replication status shows, and start "
        "replication again."};
}
