/* Whether a mirrored database still copies from its source into OneLake. */
#pragma once
#include "lakesync/fabric/fabric.h"
#include "lakesync/refresh/endpoint_ref.h"

/* A mirror, or one of its tables, that does not replicate. */
struct mirror_stop {
    struct table_name table; /* As the source names it. Without a name for the whole mirror. */
    const char *status;
    const char *error; /* NULL if Fabric gives none. */
};

struct mirror_stops {
    LIST_OF(struct mirror_stop);
};

/* Adds the mirror if it is not running, and else each table that has stopped or failed. */
MUST_USE bool fabric_find_mirror_stops(const struct fabric *fabric, struct arena *arena,
                                       const struct endpoint_ref *mirror, struct mirror_stops *out,
                                       struct error *err);
