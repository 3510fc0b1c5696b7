/* What is due when. A task bears the id of the row that it moves on, and is run under a lease. */
#pragma once
#include "lakesync/store/store.h"

#define LEASE_MS (10 * SECOND_MS)

enum task_kind {
    TASK_POLL,
    TASK_START,
    TASK_TARGET,
    TASK_DELIVERY,
    TASK_LOOK_UP,
    TASK_WATCH,
    TASK_LOOK,
    TASK_ALERT,
    TASK_KIND_COUNT
};

struct task {
    const char *id;
    enum task_kind kind;
    int64_t lease; /* New with every claim. */
    int64_t due_at_ms;
};

struct tasks {
    LIST_OF(struct task);
};

/* For the kinds from TASK_LOOK_UP on, whose ids are KIND/SUBJECT. Their steps cope with a subject
 * that is gone. */
const char *task_id_for(struct arena *arena, enum task_kind kind, const char *subject);
const char *task_subject(const struct task *task);
MUST_USE bool task_kind_in_id(struct arena *arena, const char *id, enum task_kind *out);

/* Adds the task or replaces it, ending any lease. */
void task_schedule(struct tx *tx, const char *id, enum task_kind kind, int64_t due_at_ms);
void task_delete(struct tx *tx, const char *id);

/* Leases as many due tasks of each kind as there is room for, the longest due first. A task whose
 * lease ran out is due. Gives when the next is due, among the kinds that had room. */
int64_t tasks_claim(struct tx *tx, const size_t room[TASK_KIND_COUNT], uint64_t random,
                    struct tasks *claimed);
/* TIME_NEVER if there is none. */
int64_t tasks_next_due_ms(struct tx *tx, enum task_kind kind);

/* A step must write nothing unless this is true. */
MUST_USE bool task_is_held(struct tx *tx, const struct task *task);
void task_renew(struct tx *tx, const struct task *task);
/* No lease runs out before that time, whoever holds it. */
void tasks_extend_leases(struct tx *tx, int64_t until_ms);
/* For a process that knows it is the only one: makes every leased task due. */
void tasks_reclaim(struct tx *tx, void *unused);

/* Makes sure that there is a task of this kind. A step that holds it keeps its lease. */
void task_restore(struct tx *tx, const char *id, enum task_kind kind);
/* Their kind is unknown, or they are due impossibly late. */
struct texts tasks_never_claimed(struct tx *tx, int64_t count_max);
