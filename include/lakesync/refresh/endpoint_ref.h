/* Which SQL endpoint is meant, and the item that it belongs to. */
#pragma once
#include "lakesync/tables/table_key.h"

/* Texts are NULL until they are known. */
struct endpoint_ref {
    const char *workspace_id;
    const char *item_id;
    const char *item_type;
    const char *name;
    const char *sql_endpoint_id;
    const char *default_schema; /* NULL for an item without schemas. */
    const char *workspace_name;
};

extern const struct shape endpoint_ref_shape;

/* What people call it: test/gold. An id stands in for a name that is not known, and a part that has
 * neither is left out. Never NULL. */
const char *endpoint_label(struct arena *arena, const struct endpoint_ref *ref);

struct table_layout endpoint_layout(const struct endpoint_ref *ref);
/* False if the caller named only the endpoint, which does not say where its tables lie. */
bool endpoint_has_item(const struct endpoint_ref *ref);
