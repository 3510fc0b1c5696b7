/* An object's `endpoints` and `watches` in words. Any member may be absent or of another type. */
#pragma once
#include "lakesync/base/json.h"

/* False if a watch cannot look, or if there is no endpoint, since then nothing is known. */
bool status_is_all_healthy(const cJSON *lists);

/* Trouble first, and then the verdict. Many healthy endpoints are only counted, unless it
 * `shows_all`. Safe for a terminal. */
const char *status_report(struct arena *arena, const cJSON *lists, bool shows_all);
