/* A Delta table's columns and features: in full as its log gives them, and in short as they are
 * kept. */
#pragma once
#include "lakesync/tables/head.h"

/* A top-level column, by the name that users see. */
struct column {
    const char *name;
    const char *type; /* As Delta spells it; only struct, array or map for a nested one. */
};

struct columns {
    LIST_OF(struct column);
};

/* What the metaData and protocol actions say at one version. */
struct table_definition {
    enum fact_state state;
    const char *trouble; /* Why it is unavailable. */
    /* Each is false only if a known version was given, and no such action has followed it. */
    bool has_metadata;
    bool has_protocol;

    struct columns columns;
    const char *mapping_mode; /* name or id. NULL without column mapping. */
    bool has_variant;         /* At any depth. */
    struct texts features;    /* The protocol's reader and writer features, each once. */
};

enum { DROPPED_COLUMNS_KEPT_MAX = 100 };

/* Small however wide the table is, since every job loads it. */
struct table_schema {
    enum fact_state state;
    const char *trouble;
    int64_t version; /* These two are of the head at which it was read. */
    const char *etag;

    struct columns dropped; /* The first of those whose types the endpoint lacks. */
    int64_t dropped_count;
    const char *mapping_mode;
    bool has_variant;
    struct texts features;

    const char *digest;       /* Of the names of the columns that the endpoint should show. */
    const char *columns_etag; /* Of the head at which they were read. Plain writes leave it. */
};

extern const struct shape table_schema_shape;

/* `known` is the schema at the version that the definition was read from, or NULL. */
struct table_schema table_schema_of(struct arena *arena, const struct table_definition *definition,
                                    const struct head *head, const struct table_schema *known);

/* Whether the endpoint has a SQL type for the column. */
bool column_is_supported(const struct column *column);

/* The same for any order of the same names. */
const char *column_names_digest(struct arena *arena, const struct texts *names);

/* NULL if SQL shows every supported column, and none that the table lacks. Else it names them. */
const char *columns_describe_difference(struct arena *arena, const struct columns *columns,
                                        const struct texts *shown);
