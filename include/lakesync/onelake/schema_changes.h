/* Telling changes of schema by comparing a table's definitions at two versions. Where one cannot
 * be read, nothing is ruled out. */
#pragma once
#include "lakesync/onelake/onelake.h"

/* Whether the metaData action in this line of a commit changes more than table properties. */
MUST_USE bool schema_is_changed_by(const struct onelake *onelake, struct table_name folder,
                                   int64_t version, const char *metadata_line, bool *out,
                                   struct error *err);

/* Moves a search that has found its `change`, and no change of schema since, back to the oldest
 * commit from `oldest` and `from_ms` on at which the definition is the same as there. */
MUST_USE bool schema_skip_unchanged(const struct onelake *onelake, struct table_name folder,
                                    int64_t oldest, struct log_search *search, struct error *err);
