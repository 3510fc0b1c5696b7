/* A clock that follows a source of dates and never goes back. Pure, and not safe for threads.
 *
 * When the source steps, this clock carries on by the monotonic one, and runs 5% slow or fast until
 * the two agree. That is its correction: one number, which the database keeps, so that replicas and
 * later starts tell the same time. A step forward of over an hour is followed at once. */
#pragma once
#include "lakesync/base/time.h"

/* Starts zeroed. */
struct steady_clock {
    bool is_set;
    int64_t source_lead_ms; /* The source minus the monotonic clock. */
    /* The source's time at which the two will agree, negated if this clock is behind until then. */
    int64_t correction;
    int64_t stored_correction; /* As the database has it. Store `correction` if it differs. */
    int64_t latest_ms;
};

struct clock_reading {
    int64_t source_ms;
    int64_t asked_at_ms; /* These two are by the monotonic clock. */
    int64_t answered_at_ms;
    int64_t stored_correction;
};

void steady_clock_observe(struct steady_clock *clock, struct clock_reading reading);
int64_t steady_clock_read(struct steady_clock *clock, int64_t monotonic_now_ms);

/* At start-up, after the first reading: takes over the database's correction. One of over an hour
 * is dropped, so that stopping every replica mends a date that was far ahead. */
void steady_clock_resume(struct steady_clock *clock, int64_t stored_correction,
                         int64_t monotonic_now_ms);
