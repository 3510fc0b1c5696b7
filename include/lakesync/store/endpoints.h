/* What is remembered of each endpoint. */
#pragma once
#include "lakesync/refresh/endpoint.h"
#include "lakesync/store/store.h"

/* To forget a failure or a lost report is to let a table turn green, so an endpoint that has either
 * outlasts retention by this much. */
#define FAILURES_KEPT_MS (365 * DAY_MS)

/* The key of an endpoint, a workspace or a quota bucket. `tenant` is NULL for the service's own. */
const char *tenant_key(struct arena *arena, const char *tenant, const char *id);

const char *tenant_of_key(const char *key);
const char *endpoint_key(struct arena *arena, const char *tenant, const struct endpoint_ref *ref);

/* Blank if nothing is remembered. */
struct endpoint endpoint_load(struct tx *tx, const char *key);
void endpoint_save(struct tx *tx, const struct endpoint *endpoint);
void endpoint_insert_if_absent(struct tx *tx, const struct endpoint *endpoint);
/* Replaces its row with one that has lost a report. */
void endpoint_lose_history(struct tx *tx, const char *key);
void endpoint_mark_success(struct tx *tx, const char *key, int64_t at_ms);

/* Keys in order, after the given one. */
struct texts endpoints_list(struct tx *tx, const char *after_key, int64_t count_max);
