/* The workspace and the item that a SQL connection string of Fabric's points at. */
#pragma once
#include "lakesync/jobs/address.h"

/* Whether the text has a Server or Data Source, is a JDBC URL, or is a bare SQL host of Fabric's.
 */
bool connection_string_is_meant(const char *text);

/* Takes the forms of ADO.NET, ODBC and JDBC. Fails as address_parse does. */
MUST_USE bool connection_string_parse(struct arena *arena, const char *text, struct address *out,
                                      struct error *err);
