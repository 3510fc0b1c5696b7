/* What a caller may have meant by a table that Fabric's report does not list. */
#pragma once
#include "lakesync/tables/report.h"
#include "lakesync/tables/table_key.h"

/* The report's nearest tables in whatever schema, as names_suggest words them. NULL if none is
 * near. */
const char *near_tables(struct arena *arena, const struct table_key *key,
                        const struct report *report);
