/* Target rows, which exist only while their job runs. Ids sort by job, then by position. */
#pragma once
#include "lakesync/jobs/target_end.h"
#include "lakesync/jobs/target_next.h"
#include "lakesync/store/store.h"

/* A target in its stored form, which can be made before the write begins. */
struct target_row {
    const struct target *target;
    const char *id;
    int64_t due_at_ms;
    const char *queue;   /* The key of the endpoint at which it prepares or waits, or NULL. */
    const char *need;    /* Only if it waits. */
    bool may_read_later; /* It is about to begin reading OneLake, and need not do so at once. */
    const char *state;
    const char *facts;
};

struct target_row target_pack(struct arena *arena, const struct target *target,
                              struct target_plan plan, int64_t now_ms);
void target_save(struct tx *tx, const struct target_row *row);

/* `out_result_id` is that of the refresh result that it has yet to take in, or NULL. */
MUST_USE bool target_load(struct tx *tx, const char *id, struct target *out,
                          const char **out_result_id);

/* Their outlines, in order, with what each one's endpoint knows: the refresh under way and its last
 * fault. `cut_short`, unless NULL, first ends those that are not done. Nothing is written. */
struct targets targets_of_job(struct tx *tx, const char *job_id, target_ender *cut_short);
int64_t targets_count(struct tx *tx, const char *job_id);
/* Of their rows, in bytes. */
int64_t targets_size(struct tx *tx, const char *job_id);
bool targets_are_done(struct tx *tx, const char *job_id);
/* Also their tasks, so that a step which is still running writes nothing. */
void targets_delete(struct tx *tx, const char *job_id);

struct waiting_target {
    const char *id;
    struct refresh_need need;
};

struct waiting_targets {
    LIST_OF(struct waiting_target);
};

bool targets_wait_at(struct tx *tx, const char *queue);
/* Whether any still waits for the refresh that is under way. */
bool targets_are_served_at(struct tx *tx, const char *queue);
bool targets_prepare_at(struct tx *tx, const char *queue);
/* The oldest of a queue, as many as can share one refresh, less those that are overdue. */
struct waiting_targets targets_waiting_at(struct tx *tx, const char *queue);

/* Heads must be read after a job has arrived, so targets that arrive one by one during a refresh
 * can share a read only if they put it off. Such a target waits without a need, until the refresh
 * ends or another target is ready for the next. False, changing nothing, if either is the case now.
 */
MUST_USE bool target_put_off_reading(struct tx *tx, const struct target_row *row);
void targets_resume_reading(struct tx *tx, const char *queue);

void target_mark_refreshing(struct tx *tx, const char *id);
