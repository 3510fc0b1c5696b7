/* Looking up workspaces and items. Paths are relative to Fabric's URL, and made of checked ids. */
#pragma once
#include "lakesync/fabric/catalog.h"
#include "lakesync/fabric/fabric.h"

/* The route that gives the SQL endpoint of an item of this type, or NULL if there is none. */
const char *fabric_collection_of(const char *item_type);

/* The token of the page after this one, percent-encoded, or NULL. */
const char *fabric_read_continuation(struct arena *arena, const cJSON *page);

/* Adds what one GET gives to `items`: a single item, or a page of a list. `*continuation` starts
 * as NULL and is NULL again after the last page. */
MUST_USE bool fabric_get_items(const struct fabric *fabric, struct arena *arena, const char *path,
                               const char **continuation, struct items *items, struct error *err);
