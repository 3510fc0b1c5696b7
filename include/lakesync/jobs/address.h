/* What people paste to point at an item: prod/gold, a URL of the portal, a path in OneLake or
 * fabric-cli, or a SQL connection string. An address is only read, never called. */
#pragma once
#include "lakesync/jobs/request.h"

/* The workspace and the item are each a GUID in its plain form, or a name. */
struct address {
    const char *workspace;
    const char *item;
    enum item_kind kind;     /* KIND_ITEM unless the address says that it is one of the others. */
    struct table_name table; /* Without a name unless the path leads into a table. */
};

/* Whether the text is meant as an address, right or wrong, rather than as one name or id. */
bool address_is_meant(const char *text);

/* Fails with ERROR_INVALID_REQUEST. The message never repeats the text, which may hold a password.
 */
MUST_USE bool address_parse(struct arena *arena, const char *text, struct address *out,
                            struct error *err);
