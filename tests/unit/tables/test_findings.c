#include "lakesync/tables/findings.h"
#include "lakesync/tables/history.h"
#include "unit/unit.h"

struct example {
    const char *feature;
    struct table_schema schema;
    struct folder_notes notes;
    enum sync_engine engine;
    const char *if_fresh; /* The subjects of its findings. */
    const char *if_missing;
};

static const struct example examples[] = {
    {"deletionVectors", .if_fresh = "", .if_missing = ""},
    {"timestampNtz", .if_fresh = "", .if_missing = ""},
    {"typeWidening-preview", .if_fresh = "", .if_missing = ""},
    {"v2Checkpoint", .notes.v2_checkpoint = "v2.json", .if_fresh = "v2Checkpoint", "v2Checkpoint"},
    {.notes.v2_checkpoint = "v2.json", .if_fresh = "v2.json", "v2.json"},
    {"variantType", {.has_variant = true}, .if_fresh = "variantType", "variantType"},
    {"variantType-preview", .if_fresh = "variantType", "variantType"},
    {"collations-preview", .if_fresh = "collations", "collations"},
    {"coordinatedCommits-preview", .if_fresh = "coordinatedCommits", "coordinatedCommits"},
    {"icebergCompatV1", .if_fresh = "icebergCompatV1", "icebergCompatV1"},
    {"icebergCompatV2", .if_fresh = "icebergCompatV2", "icebergCompatV2"},
    {"columnMapping", {.mapping_mode = "id"}, .if_fresh = "columnMapping=id", "columnMapping=id"},
    {"columnMapping", {.mapping_mode = "name"}, .if_fresh = "", ""},
    {"columnMapping",
     {.mapping_mode = "name", .dropped_count = 1},
     .if_fresh = "",
     "columnMapping=name"},
    {"inCommitTimestamp", .if_fresh = "", "inCommitTimestamp"},
    {"allowColumnDefaults", .if_fresh = "", "allowColumnDefaults"},
    {"catalogManaged", .if_fresh = "", "catalogManaged"},
    {"inCommitTimestamp",
     {.mapping_mode = "id"},
     .if_fresh = "columnMapping=id",
     "columnMapping=id inCommitTimestamp"},
    {.notes.multi_part_checkpoint = "part", .engine = ENGINE_V2, "part", "part"},
    {.notes.multi_part_checkpoint = "part", .engine = ENGINE_V1, "", ""},
};

static struct table_facts facts_of(struct arena *arena, const struct example *example)
{
    struct table_schema *schema = arena_copy(arena, &example->schema, sizeof *schema);
    schema->state = FACT_KNOWN;
    if (example->feature)
        LIST_ADD(arena, &schema->features, example->feature);
    return (struct table_facts){
        {"orders"},
        .report.row.engine = example->engine,
        .delta = {{{"my sales", "or`ders"}, FACT_KNOWN, {1, 1000}, .notes = &example->notes},
                  .schema = schema},
        .history = &no_table_history};
}

static struct findings findings_of(struct arena *arena, const struct example *example,
                                   struct table_verdict verdict)
{
    struct table_facts facts = facts_of(arena, example);
    struct findings findings = {0};
    table_findings(arena, &facts, &verdict, &findings);
    return findings;
}

static const char *subjects_of(struct arena *arena, const struct example *example,
                               enum outcome outcome)
{
    struct findings findings =
        findings_of(arena, example, (struct table_verdict){.outcome = outcome});
    struct buffer subjects = {.arena = arena};
    EACH(finding, &findings) {
        assert_int_equal(finding->is_cause, outcome == OUTCOME_MISSING);
        buffer_format(&subjects, "%s%s", subjects.size > 0 ? " " : "", finding->subject);
    }
    return buffer_text(&subjects);
}

static void each_rule_applies_where_the_manual_says(void **state)
{
    for (const struct example *each = examples; each < examples + COUNT_OF(examples); each++) {
        assert_string_equal(subjects_of(*state, each, OUTCOME_REFRESHED), each->if_fresh);
        assert_string_equal(subjects_of(*state, each, OUTCOME_MISSING), each->if_missing);
    }
}

static void an_expired_sign_in_is_not_blamed_on_a_feature(void **state)
{
    struct table_verdict verdict = {.outcome = OUTCOME_FAILED, .error = {"AdalRetryException"}};
    struct findings findings = findings_of(*state, &(struct example){"v2Checkpoint"}, verdict);
    assert_int_equal(findings.count, 1);
    assert_false(findings.items->is_cause);
}

static void a_fix_quotes_the_tables_name(void **state)
{
    struct findings findings =
        findings_of(*state, &(struct example){"v2Checkpoint"}, (struct table_verdict){0});
    assert_contains(findings.items->hint,
                    "ALTER TABLE `my sales`.`or``ders` DROP FEATURE v2Checkpoint");
}

static void a_dropped_column_gets_its_cast_and_the_unnamed_are_counted(void **state)
{
    struct column columns[] = {
        {"a`t", "timestamp_ntz"}, {"v", "variant"}, {"m", "map"}, {"n", "void"}};
    struct example example = {.schema = {.dropped = {columns, 4, 4}, .dropped_count = 7}};
    struct table_facts facts = facts_of(*state, &example);
    struct findings findings = {0};

    assert_int_equal(column_findings(*state, &facts, &findings), 3);

    assert_int_equal(findings.count, 3);
    assert_contains(findings.items[0].hint, "CAST(`a``t` AS TIMESTAMP)");
    assert_contains(findings.items[1].hint, "to_json(`m`)");
    assert_contains(findings.items[2].hint, "CAST(`n` AS STRING)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_rule_applies_where_the_manual_says),
        TEST(an_expired_sign_in_is_not_blamed_on_a_feature),
        TEST(a_fix_quotes_the_tables_name),
        TEST(a_dropped_column_gets_its_cast_and_the_unnamed_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
