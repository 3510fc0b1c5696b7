/* Fetching the schemas that the tables' verdicts ask for. It is part of read_delta. */
#pragma once
#include "lakesync/worker/delta_reader.h"

/* Serves some of the tables that need their schema, or their columns compared with SQL's. */
MUST_USE bool read_schemas(struct delta_reader *reader, struct table_set *tables,
                           struct error *err);
/* Marks what those tables still need as not to be had. */
void give_up_schemas(struct arena *arena, struct table_set *tables, const char *trouble);
