/* What the metaData and protocol actions say. */
#pragma once
#include "lakesync/onelake/checkpoint.h"
#include "lakesync/tables/schema.h"

/* The result keeps nothing of the actions. */
struct table_definition metadata_parse(struct arena *arena,
                                       const struct checkpoint_actions *actions);

/* Whether two metaData actions can both be read, and differ at most in table properties other than
 * the column mapping mode. */
bool metadata_has_same_schema(const cJSON *a, const cJSON *b);
/* Whether two protocol actions ask for the same versions and features. */
bool metadata_has_same_features(const cJSON *a, const cJSON *b);
