/* Rounds of questions to SQL endpoints. An endpoint has one at a time, which its targets share, and
 * sessions are kept from one to the next. Nobody waits here for another thread. */
#pragma once
#include "lakesync/sync/sighting.h"
#include "lakesync/worker/session.h"

struct rounds;

MUST_USE struct rounds *rounds_new(void);
void rounds_free(struct rounds *rounds);

/* Gives a survey of the target's endpoint that was asked for after `after_ms`, which has passed.
 * Fails with FAULT_PACED while another round runs, or the last is too recent. */
MUST_USE bool rounds_get(struct session *session, struct arena *arena, const struct target *target,
                         int64_t after_ms, struct survey *out, struct error *err);
