/* Refresh rows. Each bears its endpoint's key, so the database holds at most one to an endpoint. */
#pragma once
#include "lakesync/refresh/refresh.h"
#include "lakesync/store/tasks.h"

MUST_USE bool refresh_load(struct tx *tx, const char *key, struct refresh *out);
bool refresh_exists(struct tx *tx, const char *key);
void refresh_save(struct tx *tx, const struct refresh *refresh);
/* Saves it and schedules the step that its stage calls for. */
void refresh_schedule(struct tx *tx, const struct refresh *refresh, int64_t due_at_ms);

/* Gives the endpoint a turn, unless it has one. */
void refresh_request(struct tx *tx, const char *tenant, const struct endpoint_ref *ref,
                     bool yields);

/* How many refreshes run in the same workspace. */
int64_t refreshes_count_running(struct tx *tx, const char *beside_key);
/* Sets it aside until another refresh in its workspace ends. */
void refresh_park(struct tx *tx, struct refresh *refresh);

/* Ends a turn, and lets the next endpoint of the workspace in. If targets still wait, or the
 * endpoint backs off, `next` becomes the endpoint's turn, due at that time. */
void refresh_hand_over(struct tx *tx, struct refresh *next, int64_t due_at_ms);
