/* A failing table that a full report no longer lists. Either it was dropped, or Fabric has given up
 * on it, and OneLake tells which. */
#pragma once
#include "lakesync/refresh/endpoint.h"

/* Adds each such table to the target, as missing and in doubt. */
void vanished_add(struct arena *arena, struct target *target, const struct report *report,
                  const struct endpoint *endpoint);
bool vanished_is_pending(const struct table_result *table);
/* Once its head is known, it stays missing if it has a Delta log. Else it leaves the target, and
 * its name goes into `gone`. */
void vanished_weigh(struct arena *arena, struct target *target, struct texts *gone);
