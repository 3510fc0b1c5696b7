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

struct folder_listing {
    struct heads folders;   /* An unread head for each folder that may be a table. */
    struct texts unlisted;  /* Schemas that cannot be listed, such as shortcuts. */
    struct texts misplaced; /* Delta tables that lie where a schema should. */
    struct texts troubles;  /* A sentence for each of those two. */
    int64_t after_refresh;  /* For the caller: the newest refresh that had ended by then. */
};

/* Adds to `out`. `has_schemas` is the item's own word. Without it, `may_have_schemas` takes each
 * folder under Tables that has no Delta log for a schema. */
MUST_USE bool onelake_list_tables(const struct onelake *onelake, struct arena *arena,
                                  bool has_schemas, bool may_have_schemas,
                                  struct folder_listing *out, struct error *err);

/* Reads up to `count_max` of the heads that are FACT_NOT_ASKED, several at a time. A short log
 * costs one listing. A head is FACT_UNAVAILABLE only if OneLake refuses that log for good. After
 * any other fault the call fails; what it has read stays read, and repeated calls get past the
 * tables that keep failing. */
MUST_USE bool onelake_read_heads(const struct onelake *onelake, struct arena *arena,
                                 struct heads *heads, size_t count_max, struct error *err);

/* Takes the search a bounded number of reads further: call again while it is FACT_NOT_ASKED, also
 * after a passing fault. OPTIMIZE, VACUUM and new table properties are no changes. It is
 * FACT_UNAVAILABLE only if the log is refused for good, damaged or cleaned up, and what it has
 * found by then still holds. */
MUST_USE bool onelake_search_log(const struct onelake *onelake, struct arena *arena,
                                 struct table_name folder, struct log_search *search,
                                 struct error *err);

enum { TEST_TABLE_ROWS = 1000 };

/* Commits a new version of a test table, with `id` from 1 and this `timestamp`. If the folder is a
 * shortcut or someone else's, it writes nothing and fails with ERROR_TEST_TABLE_CONFLICT. */
MUST_USE bool onelake_write_test_table(const struct onelake *onelake, struct arena *arena,
                                       struct table_name folder, int64_t timestamp_us,
                                       struct error *err);
