/* Each endpoint's health, which lies in the endpoint's row. */
#pragma once
#include "lakesync/store/endpoints.h"

/* Does nothing for an endpoint without a row. */
void health_record(struct tx *tx, const char *key, const struct health_event *event);

/* For a target that has ended. One that never reached an endpoint counts for the known ones that
 * it names. */
void health_record_target(struct tx *tx, const struct target *target, int64_t ended_at_ms);
/* For tx_read_ahead: what that reads. */
void health_read_for_target(struct tx *tx, const struct target *target);

/* A look-up is a task that asks Fabric whether an endpoint still exists. A failing endpoint has one
 * at this interval. */
#define LOOK_UP_EVERY_MS (15 * MINUTE_MS)

void health_schedule_look_up(struct tx *tx, const char *key, int64_t due_at_ms);
/* Makes those of a workspace's failing endpoints due: with `name`, only of the ones so named. */
void health_hasten_look_ups(struct tx *tx, const char *workspace_id, const char *name);
