/* Finding the metaData and protocol actions that hold at one version of a Delta log. */
#pragma once
#include "lakesync/onelake/definition_files.h"

struct definition_query {
    struct table_name folder;
    int64_t version;
    int64_t known_version; /* These two are as in struct definition_read. */
    const char *known_etag;
};

/* Gives both actions, or `trouble`. With a known version, it may leave out an action that has not
 * been set since. False after a fault that says nothing about the log. */
MUST_USE bool definition_search(const struct onelake *onelake, struct arena *arena,
                                const struct definition_query *query,
                                struct checkpoint_actions *out, struct error *err);
