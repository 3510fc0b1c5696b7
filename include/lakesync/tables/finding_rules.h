/* The features and checkpoints that the SQL endpoint cannot read. */
#pragma once
#include "lakesync/tables/schema.h"

/* What is not known of a table is empty here, never NULL. */
struct rule_input {
    const struct table_schema *schema;
    const struct folder_notes *notes;
    bool is_on_new_engine;
};

/* What is only reported to do harm is named only for a table that fails. */
enum rule_scope { ALWAYS, IF_FAILING };

struct finding_rule {
    const char *code;
    enum rule_scope scope;
    /* It has one of these two. A feature also matches with -preview after it. */
    const char *feature;
    const char *(*test)(const struct rule_input *table);
    const char *message;
    const char *hint;
    const char *alteration; /* What follows ALTER TABLE and the name, if that is the fix. */
};

struct finding_rules {
    const struct finding_rule *items;
    size_t count;
};

/* The surest come first. */
extern const struct finding_rules finding_rules;

/* The subject of the finding, or NULL if the rule does not apply. */
const char *finding_rule_match(const struct finding_rule *rule, const struct rule_input *table);
