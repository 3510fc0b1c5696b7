/* What keeps a whole table from the endpoint. Each rule names its page under
 * learn.microsoft.com/fabric, or says that it rests on users' reports. */
#include "lakesync/tables/finding_rules.h"

#include <stdio.h>

static bool has_feature(const struct table_schema *schema, const char *feature)
{
    char preview[64];
    (void)snprintf(preview, sizeof preview, "%s-preview", feature);
    return texts_contain(&schema->features, feature) || texts_contain(&schema->features, preview);
}

static const char *maps_by_id(const struct rule_input *table)
{
    return text_equal(table->schema->mapping_mode, "id") ? "columnMapping=id" : NULL;
}

static const char *maps_dropped_column(const struct rule_input *table)
{
    return text_equal(table->schema->mapping_mode, "name") && table->schema->dropped_count > 0
               ? "columnMapping=name"
               : NULL;
}

static const char *has_variant_column(const struct rule_input *table)
{
    return table->schema->has_variant ? "variantType" : NULL;
}

static const char *has_unused_variant_type(const struct rule_input *table)
{
    return has_feature(table->schema, "variantType") && !table->schema->has_variant ? "variantType"
                                                                                    : NULL;
}

static const char *has_multi_part_checkpoint(const struct rule_input *table)
{
    return table->is_on_new_engine ? table->notes->multi_part_checkpoint : NULL;
}

/* While the table has the feature, the finding about that covers its files. */
static const char *has_v2_checkpoint_file(const struct rule_input *table)
{
    return has_feature(table->schema, "v2Checkpoint") ? NULL : table->notes->v2_checkpoint;
}

#define FEATURE "unsupported_feature"
#define CHECKPOINT "unsupported_checkpoint"
#define UNSUPPORTED(what) \
    "Microsoft lists " what " as unsupported by the SQL endpoint, and does not say how it fails."
#define COPY_IT "Copy the rows into a new table that does not have this feature."
#define DROP_IT "Drop the feature where the table is written:"

static const struct finding_rule rules[] = {
    /* fundamentals/delta-lake-interoperability */
    {FEATURE, ALWAYS, NULL, maps_by_id,
     "It maps columns by id. Microsoft documents that the SQL endpoint does not show such a table.",
     "The mode cannot be changed. Copy the rows into a new table whose delta.columnMapping.mode is "
     "name or none."},
    {FEATURE, ALWAYS, "v2Checkpoint", NULL,
     "It uses V2 checkpoints. Microsoft documents that the SQL endpoint does not list a table "
     "properly once its log holds one.",
     "Drop the feature where the table is written, which also ends its time travel:",
     "DROP FEATURE v2Checkpoint TRUNCATE HISTORY"},
    {CHECKPOINT, ALWAYS, NULL, has_v2_checkpoint_file,
     "Its log holds a V2 checkpoint. Microsoft documents that the SQL endpoint does not list such "
     "a table properly.",
     "Drop the feature v2Checkpoint with TRUNCATE HISTORY, or copy the rows into a new table."},
    {FEATURE, ALWAYS, NULL, has_variant_column,
     "It has a variant column. Microsoft lists the type as unsupported by the SQL endpoint, and "
     "one user reports that every query on the table then fails.",
     "Write the table anew, with to_json() around each column that holds a variant."},

    /* data-engineering/sql-analytics-endpoint-metadata-sync */
    {CHECKPOINT, ALWAYS, NULL, has_multi_part_checkpoint,
     "Its newest checkpoint has several parts. Microsoft documents that the new sync engine stops "
     "updating such a table.",
     "Unset spark.databricks.delta.checkpoint.partSize where the table is written, have it write a "
     "new checkpoint, and sync it with recreate_tables."},

    /* fundamentals/delta-lake-interoperability */
    {FEATURE, ALWAYS, NULL, has_unused_variant_type, UNSUPPORTED("the variant type"), COPY_IT},
    {FEATURE, ALWAYS, "collations", NULL, UNSUPPORTED("collations"), COPY_IT},
    {FEATURE, ALWAYS, "coordinatedCommits", NULL, UNSUPPORTED("coordinated commits"), DROP_IT,
     "DROP FEATURE `coordinatedCommits-preview`"},
    {FEATURE, ALWAYS, "icebergCompatV1", NULL, UNSUPPORTED("UniForm"), COPY_IT},
    {FEATURE, ALWAYS, "icebergCompatV2", NULL, UNSUPPORTED("UniForm"), COPY_IT},

    /* known-issues, number 1069 */
    {FEATURE, IF_FAILING, NULL, maps_dropped_column,
     "It maps columns by name and has one of a type that the SQL endpoint lacks. That failed the "
     "sync in a known issue of 2025, which may have been fixed.",
     "Write the table anew, with the casts that its column_dropped findings give."},

    /* Users' reports, and for catalogManaged its likeness to coordinated commits. */
    {FEATURE, IF_FAILING, "inCommitTimestamp", NULL,
     "It has in-commit timestamps, which may be the cause: one user reports that Fabric did not "
     "recognize such a table.",
     DROP_IT, "DROP FEATURE inCommitTimestamp"},
    {FEATURE, IF_FAILING, "allowColumnDefaults", NULL,
     "It allows column defaults, which may be the cause: one user reports that Fabric did not "
     "recognize a shortcut to such a table.",
     COPY_IT},
    {FEATURE, IF_FAILING, "catalogManaged", NULL,
     "A catalog manages its commits, which may be the cause: Microsoft does not name the feature, "
     "but lists the like of it as unsupported.",
     COPY_IT},
};

const struct finding_rules finding_rules = {rules, COUNT_OF(rules)};

const char *finding_rule_match(const struct finding_rule *rule, const struct rule_input *table)
{
    if (rule->test)
        return rule->test(table);
    return has_feature(table->schema, rule->feature) ? rule->feature : NULL;
}
