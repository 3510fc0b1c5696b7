/* What a target does next, and what it makes of the facts and faults that come back. */
#pragma once
#include "lakesync/jobs/target.h"
#include "lakesync/refresh/endpoint.h"
#include "lakesync/refresh/fault.h"
#include "lakesync/refresh/merge.h"

enum target_action {
    ACTION_RESOLVE,
    ACTION_WRITE_TEST_TABLES,
    ACTION_LIST_FOLDERS,
    ACTION_READ_DELTA,
    ACTION_READ_SQL,
    ACTION_READ_MIRROR,
    ACTION_JOIN_QUEUE,
    ACTION_CONCLUDE,
    ACTION_NONE, /* It has ended. */
};

struct target_plan {
    enum stage stage;
    enum target_action action;
    int64_t due_at_ms;
};

/* Goes by the tables' verdicts, so judge them first. */
struct target_plan target_next(const struct target *target, int64_t now_ms);
/* Follows that plan: concludes the target if it is time, and sets its stage. Apart from this, a
 * stage changes only when a refresh takes up its targets or lets them go. */
struct target_plan target_advance(struct arena *arena, struct target *target, int64_t now_ms);

struct check_policy target_policy(const struct target *target, const struct endpoint *endpoint,
                                  int64_t now_ms);

/* A read from OneLake that began after this time shows all that the target must see. */
int64_t target_reads_after_ms(const struct target *target);

/* For a target that joins its endpoint's queue. */
struct refresh_need target_refresh_need(struct arena *arena, const struct target *target,
                                        int64_t now_ms);

/* Takes in how the refresh that served it ended. Gives the refresh's number if its report is the
 * first full one of a target that names no tables, for table_set_take_histories; else 0. */
int64_t target_take_result(struct arena *arena, struct target *target,
                           const struct refresh_result *result, const struct endpoint *endpoint,
                           struct moment moment);

/* A call of the target's own failed. It ends, or waits to try again. */
void target_on_fault(struct arena *arena, struct target *target, const struct error *fault,
                     struct moment moment);
