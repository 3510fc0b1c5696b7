/* One item's Delta tables in OneLake.
 *
 * A failure is busy, passing or throttled if it is worth waiting out. A lasting one is
 * ERROR_PERMISSION_DENIED, ERROR_CAPACITY_PAUSED, ERROR_ITEM_NOT_FOUND,
 * ERROR_BAD_UPSTREAM_RESPONSE, ERROR_TEST_TABLE_CONFLICT or the transport's own, with a hint that
 * speaks of OneLake. */
#pragma once
#include "lakesync/base/id.h"
#include "lakesync/base/time.h"
#include "lakesync/base/transport.h"
#include "lakesync/tables/head.h"

#define ONELAKE_SCOPE "https://storage.azure.com/.default"

/* The transport adds the token, and is safe for several threads. URLs have no final slash. */
struct onelake {
    struct transport transport;
    const struct clock *clock;
    const struct entropy *entropy;
    const char *dfs_url;
    const char *blob_url;
    const char *workspace_id;
    const char *item_id;
    int64_t calls_at_once; /* Below 2, every call is made on the caller's thread. */
};

/* Adds a pending head for each folder that may be a table. A schema that cannot be listed, such as
 * a shortcut, adds a sentence to `troubles` instead. */
MUST_USE bool onelake_list_tables(const struct onelake *onelake, struct arena *arena,
                                  bool has_schemas, struct heads *out, struct texts *troubles,
                                  struct error *err);

/* Reads up to `count_max` of the pending heads, several at a time, in about one call each. It fails
 * only for a fault that is not one table's own; what it has read by then stays read. */
MUST_USE bool onelake_read_heads(const struct onelake *onelake, struct arena *arena,
                                 struct heads *heads, size_t count_max, struct error *err);

/* The commits up to `to_version`, after `after_version` (-1 for all), and not before `from_ms`. */
struct commit_range {
    int64_t to_version;
    int64_t after_version;
    int64_t from_ms;
};

/* The newest commit in the range that changes rows, schema or protocol, as OPTIMIZE and VACUUM do
 * not. `out` is zero if there is none. Fails, lastingly, if the log does not tell within limits. */
MUST_USE bool onelake_last_change(const struct onelake *onelake, struct arena *arena,
                                  struct table_name folder, struct commit_range range,
                                  struct commit *out, struct error *err);

enum { TEST_TABLE_ROWS = 1000 };

/* Commits a new version of a test table, with `id` from 1 and this `timestamp`. If the folder is a
 * shortcut or someone else's, it writes nothing and fails with ERROR_TEST_TABLE_CONFLICT. */
MUST_USE bool onelake_write_test_table(const struct onelake *onelake, struct arena *arena,
                                       struct table_name folder, int64_t timestamp_us,
                                       struct error *err);
