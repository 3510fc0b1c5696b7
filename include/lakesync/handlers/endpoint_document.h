/* An endpoint as the API shows it. */
#pragma once
#include "lakesync/store/endpoints.h"

/* Writes its members into an object that is open. */
void endpoint_write_members(struct tx *tx, struct buffer *out, const char *key,
                            const struct endpoint *endpoint);

/* Writes one of its tables, as an object. */
void endpoint_write_table(struct arena *arena, struct buffer *out,
                          const struct table_history *history);
