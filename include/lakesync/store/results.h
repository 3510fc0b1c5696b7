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
    bool is_large;
};

/* The targets of a large result take it in by turns, a few at a time. The others have no task yet,
 * so they hold neither memory nor a place ahead of other work. */
bool result_is_large(const struct refresh_result *result);

struct result_row result_pack(struct arena *arena, const char *endpoint_key, uint64_t random,
                              const struct refresh_result *result);

/* Stores it, and makes a step due for the targets that the refresh served. */
void result_publish(struct tx *tx, const struct result_row *row);
/* Makes the next turns due. Call it after a target that may have had one is saved or deleted. */
void results_pass_turns(struct tx *tx);
MUST_USE bool result_load(struct tx *tx, const char *id, struct refresh_result *out);
/* Deletes it if no target still refers to it. */
void result_release(struct tx *tx, const char *id);

/* Whether the endpoint's next refresh should wait a moment for targets of the last one. */
bool results_are_awaited(struct tx *tx, const char *endpoint_key);
