#include "lakesync/store/steady_clock.h"

#include <inttypes.h>

#define STEP_MIN_MS (SECOND_MS / 2) /* After a smaller step back, the clock stands still. */
#define STEP_MAX_MS HOUR_MS
enum { MS_TO_CORRECT_ONE_MS = 20 };

/* How far the clock is ahead of its source. */
static int64_t lead_ms(int64_t correction, int64_t source_ms)
{
    int64_t size_ms = max_i64(0, imaxabs(correction) - source_ms) / MS_TO_CORRECT_ONE_MS;
    return correction < 0 ? -size_ms : size_ms;
}

static int64_t correction_for(int64_t wanted_lead_ms, int64_t source_ms)
{
    int64_t agree_at_ms = source_ms + imaxabs(wanted_lead_ms) * MS_TO_CORRECT_ONE_MS;
    return wanted_lead_ms < 0 ? -agree_at_ms : agree_at_ms;
}

static int64_t time_at(const struct steady_clock *clock, int64_t monotonic_now_ms)
{
    int64_t source_ms = monotonic_now_ms + clock->source_lead_ms;
    return source_ms + lead_ms(clock->correction, source_ms);
}

void steady_clock_observe(struct steady_clock *clock, struct clock_reading reading)
{
    int64_t expected_ms = time_at(clock, reading.answered_at_ms);
    bool another_has_corrected = reading.stored_correction != clock->stored_correction;
    if (another_has_corrected)
        clock->correction = clock->stored_correction = reading.stored_correction;
    /* The source was read at some time between the question and the answer. */
    clock->source_lead_ms =
        clamp_i64(clock->source_lead_ms, reading.source_ms - reading.answered_at_ms,
                  reading.source_ms - reading.asked_at_ms);
    int64_t step_ms = time_at(clock, reading.answered_at_ms) - expected_ms;
    /* Where replicas disagree, as after one was paused, the later time wins. */
    bool smooths_forward = step_ms <= STEP_MAX_MS && !another_has_corrected;
    if (clock->is_set && (step_ms < -STEP_MIN_MS || (step_ms > STEP_MIN_MS && smooths_forward))) {
        int64_t source_ms = reading.answered_at_ms + clock->source_lead_ms;
        clock->correction = correction_for(expected_ms - source_ms, source_ms);
    }
    clock->is_set = true;
}

int64_t steady_clock_read(struct steady_clock *clock, int64_t monotonic_now_ms)
{
    clock->latest_ms = max_i64(clock->latest_ms, time_at(clock, monotonic_now_ms));
    return clock->latest_ms;
}

void steady_clock_resume(struct steady_clock *clock, int64_t stored_correction,
                         int64_t monotonic_now_ms)
{
    int64_t stored_lead_ms = lead_ms(stored_correction, monotonic_now_ms + clock->source_lead_ms);
    clock->stored_correction = stored_correction;
    clock->correction = imaxabs(stored_lead_ms) <= STEP_MAX_MS ? stored_correction : 0;
    clock->latest_ms = 0;
}
