/* From the names and ids that a caller gave to SQL endpoints. */
#pragma once
#include "lakesync/fabric/catalog.h"
#include "lakesync/jobs/target.h"
#include "lakesync/worker/session.h"

/* Sets the target's workspace id, which must be one that its caller may use. */
MUST_USE bool resolve_workspace(struct session *session, struct arena *arena, struct target *target,
                                struct error *err);
/* What "*" stands for: at least one item, or else it fails with this cause. */
#define CAUSE_NO_ITEMS "no_items"
MUST_USE bool resolve_all(struct session *session, struct arena *arena, const struct target *target,
                          struct items *out, struct error *err);
/* The one item that the target names, with its endpoint ready. */
MUST_USE bool resolve_item(struct session *session, struct arena *arena, struct target *target,
                           struct item *out, struct error *err);
/* The item's endpoint, in the target's workspace. */
struct endpoint_ref resolve_ref(const struct target *target, const struct item *item);
