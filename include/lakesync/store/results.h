/* How refreshes ended. A row is kept until each target that it served has taken it in. */
#pragma once
#include "lakesync/store/store.h"

/* A result in its stored form, which can be made before the write begins. */
struct result_row {
    const char *id;
    const char *endpoint_key;
    const char *attempt; /* NULL if it was never sent. */
    const char *state;
    bool is_awaited; /* Its targets may want another refresh at once, and should share that too. */
};

struct result_row result_pack(struct arena *arena, const char *endpoint_key, uint64_t random,
                              const struct refresh_result *result);

/* Stores it, and makes a step due for each target that the refresh served. */
void result_publish(struct tx *tx, const struct result_row *row);
MUST_USE bool result_load(struct tx *tx, const char *id, struct refresh_result *out);
/* Deletes it if no target still refers to it. */
void result_release(struct tx *tx, const char *id);

/* Whether the endpoint's next refresh should wait a moment for targets of the last one. */
bool results_are_awaited(struct tx *tx, const char *endpoint_key);
