/* Asks SQL endpoints for their catalogues. An endpoint gets one query at a time, its callers share
 * the answer, and MCP sessions are kept between queries. Nobody waits here for another thread. */
#pragma once
#include "lakesync/base/id.h"
#include "lakesync/fabric/fabric.h"
#include "lakesync/refresh/endpoint_ref.h"
#include "lakesync/tables/sql_catalog.h"
#include "lakesync/tables/table_key.h"

struct catalog_cache;

/* An endpoint, and the means to call it. */
struct sql_endpoint {
    const struct fabric *fabric;
    const struct entropy *entropy;
    const char *tenant; /* NULL for the default one. */
    const struct endpoint_ref *ref;
    int64_t deadline_at_ms; /* A query may run until then, but for 30 s at least and 300 at most. */
};

MUST_USE struct catalog_cache *catalog_cache_new(void);
void catalog_cache_free(struct catalog_cache *cache);

struct catalog_query {
    int64_t
        after_ms; /* The catalogue must have been asked for after this time, which has passed. */
    int64_t test_rows; /* Unless 0, the test tables are read too, and should each have that many. */
    struct name_index with_columns; /* Bare names of the tables whose columns are wanted. */
};

/* Fails with FAULT_PACED while another thread asks the endpoint, or has only just done so. */
MUST_USE bool catalog_cache_get(struct catalog_cache *cache, struct arena *arena,
                                const struct sql_endpoint *endpoint,
                                const struct catalog_query *query, struct sql_catalog *out,
                                struct error *err);

/* Has the new engine load one table's data, unless that was done since the latest catalogue was
 * read. True even if the procedure refuses: only the next catalogue shows whether it helped. Fails
 * with FAULT_PACED while another thread asks the endpoint. */
MUST_USE bool catalog_cache_refresh_table(struct catalog_cache *cache, struct arena *arena,
                                          const struct sql_endpoint *endpoint,
                                          struct table_name table, struct error *err);
