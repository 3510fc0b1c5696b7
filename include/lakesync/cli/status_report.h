/* The endpoints of GET /endpoints in words. Any member may be absent or of another type. */
#pragma once
#include "lakesync/base/json.h"

/* False if there is none, since then nothing is known. */
bool status_is_all_healthy(const cJSON *endpoints);

/* Trouble first, and then the verdict. Many healthy endpoints are only counted, unless it
 * `shows_all`. Safe for a terminal. */
const char *status_report(struct arena *arena, const cJSON *endpoints, bool shows_all);
