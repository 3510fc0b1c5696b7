/* Target rows, which exist only while their job runs. Ids sort by job, then by position. */
#pragma once
#include "lakesync/store/store.h"

const char *target_id(struct arena *arena, const struct target *target);

/* `queue` is the key of the endpoint at which it waits, or NULL. */
void target_save(struct tx *tx, const struct target *target, const char *queue);
MUST_USE bool target_load(struct tx *tx, const char *id, struct target *out);
void target_mark_refreshing(struct tx *tx, const struct target *target);

/* Their outlines, in order, with what each one's endpoint knows: the refresh under way and its last
 * fault. `cut_short`, unless NULL, first ends those that are not done. Nothing is written. */
struct targets targets_of_job(struct tx *tx, const char *job_id, target_ender *cut_short);
int64_t targets_count(struct tx *tx, const char *job_id);
bool targets_are_done(struct tx *tx, const char *job_id);
/* Also their tasks, so that a step which is still running writes nothing. */
void targets_delete(struct tx *tx, const char *job_id);

bool targets_wait_at(struct tx *tx, const char *queue);

/* Visits the oldest targets of a queue that are in this stage. What `visit` takes from `tx->arena`
 * is released after each, so a long queue needs no more memory than a short one. */
void targets_visit(struct tx *tx, const char *queue, enum stage stage,
                   void (*visit)(struct tx *tx, struct target *target, void *context),
                   void *context);
