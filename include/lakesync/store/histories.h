/* The history of each table, a row for each endpoint and table. */
#pragma once
#include "lakesync/store/endpoints.h"

struct table_histories histories_load(struct tx *tx, const char *endpoint_key);
/* Those that count as failing, by name. */
struct table_histories histories_load_failing(struct tx *tx, const char *endpoint_key,
                                              int64_t count_max);

/* Applies the changes to the rows as they are now, which another step may have written since the
 * tables were judged. */
void histories_update(struct tx *tx, const struct endpoint *endpoint,
                      const struct history_changes *changes);
void history_save(struct tx *tx, const char *endpoint_key, const struct table_history *history);
