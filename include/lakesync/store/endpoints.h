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
/* All but its health, which has its own writers. */
void endpoint_save(struct tx *tx, const struct endpoint *endpoint);
void endpoint_insert_if_absent(struct tx *tx, const struct endpoint *endpoint);
/* Replaces its row with one that has lost a report. */
void endpoint_lose_history(struct tx *tx, const char *key);
/* Takes those of the two names that `ref` has. */
void endpoint_save_names(struct tx *tx, const char *key, const struct endpoint_ref *ref);
void endpoint_save_health(struct tx *tx, const char *key, const struct health *health);
/* `stored` is the column health_state. */
struct health health_unpack(struct tx *tx, const char *key, const char *stored);

/* Hides the endpoint and drops its failures. Every table is left in doubt, so that a NotRun is held
 * against its Delta log. */
void endpoint_forget(struct tx *tx, const char *key);

/* NULL matches anything. */
struct endpoint_filter {
    const char *health;
    const char *workspace_id;
    const char *after_key;
    int64_t count_max;
};

/* These give keys, and none of a forgotten endpoint. */
struct texts endpoints_list(struct tx *tx, const struct endpoint_filter *filter);
/* One for each tenant through which it has been reached. */
struct texts endpoints_with_id(struct tx *tx, const char *sql_endpoint_id);
/* Those that a target means, going by the names and ids that they were last seen with. */
struct texts endpoints_named_by(struct tx *tx, const struct target *target);
