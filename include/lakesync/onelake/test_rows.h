/* Which commit of a test table holds the rows that an endpoint returns. */
#pragma once
#include "lakesync/onelake/onelake.h"

/* Whether a commit from `version` on wrote the rows with this timestamp. Looks at up to 50. */
MUST_USE bool onelake_find_test_rows(const struct onelake *onelake, struct arena *arena,
                                     struct table_name folder, int64_t version,
                                     int64_t timestamp_us, bool *out_found, struct error *err);
