/* The history of each table, a row for each endpoint and table. */
#pragma once
#include "lakesync/store/endpoints.h"

struct table_histories histories_load(struct tx *tx, const char *endpoint_key);
/* Those that are failing, by name. If there are too many, the ignored ones are left out first. */
struct table_histories histories_load_failing(struct tx *tx, const char *endpoint_key,
                                              int64_t count_max);
/* Those after a name, or from the start for NULL. `out_last_name` is NULL unless more follow. */
struct table_histories histories_load_page(struct tx *tx, const char *endpoint_key,
                                           const char *after_name, int64_t count_max,
                                           const char **out_last_name);

/* Replaces every history of the endpoint with table_history_in_doubt. */
void histories_put_in_doubt(struct tx *tx, const char *endpoint_key, int64_t lost_refresh);

/* Applies the changes to the rows as they are now, which another step may have written since the
 * tables were judged. */
void histories_update(struct tx *tx, const struct endpoint *endpoint,
                      const struct history_changes *changes);
void history_save(struct tx *tx, const char *endpoint_key, const struct table_history *history);
