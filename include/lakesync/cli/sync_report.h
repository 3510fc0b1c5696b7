/* A job's document in words. Any member may be absent or of another type. */
#pragma once
#include "lakesync/base/json.h"

/* test/gold, for a target or for an endpoint. Not escaped. */
const char *sync_report_label(struct arena *arena, const cJSON *target);

/* Where a running job stands, in one line. Not escaped. */
const char *sync_report_progress(struct arena *arena, const cJSON *job);

/* A table for each target, problems first, and then the verdict. Many fresh tables are only
 * counted, unless it `shows_all`. Safe for a terminal. */
const char *sync_report_result(struct arena *arena, const cJSON *job, bool in_color,
                               bool shows_all);
