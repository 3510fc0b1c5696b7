/* Workspaces and items as Fabric lists them, and finding the one that a caller meant. */
#pragma once
#include "lakesync/base/record.h"

enum provisioning {
    PROVISIONING_UNKNOWN,
    PROVISIONING_UNDER_WAY,
    PROVISIONING_DONE,
    PROVISIONING_FAILED
};

struct item {
    const char *id;
    const char *name;
    const char *type;
    enum provisioning provisioning; /* Of its SQL endpoint. Unknown where a list does not say. */
    const char *sql_endpoint_id;
    const char *default_schema;
};

struct items {
    LIST_OF(struct item);
};

struct item item_copy(struct arena *arena, const struct item *item);

/* By id, else by exact name, else with accents in either form, else in any case too. Fails with
 * ERROR_AMBIGUOUS_NAME and the ids, or with `not_found` and near names. `noun` is what the message
 * calls these things. */
const struct item *catalog_pick(struct arena *arena, const struct items *items, const char *wanted,
                                const char *noun, enum error_code not_found, struct error *err);
