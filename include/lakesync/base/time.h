/* Times are milliseconds since 1970, UTC; 0 means "no time". */
#pragma once
#include <pthread.h>

#include "lakesync/base/common.h"

#define SECOND_MS ((int64_t)1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)
#define TIME_NEVER INT64_MAX

/* Where time comes from. Tests supply a virtual one. */
struct clock {
    int64_t (*now_ms)(void *self);
    void *self;
};

extern const struct clock system_clock;
/* Time since the machine started, with any time asleep. It never steps, and is no date. */
extern const struct clock boot_clock;

int64_t clock_now_ms(const struct clock *clock);
/* For measuring waits: never steps, and has no meaning as a date. */
int64_t monotonic_ms(void);
/* Waits on a condition, whose mutex is held, for at most this long. */
void condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t wait_ms);

struct time_text {
    char text[32];
};

/* 2026-12-25T08:00:00.120Z */
struct time_text time_format(int64_t at_ms);
/* RFC 3339 with any fraction (no zone means UTC), or an HTTP date. Only times after 1970 begins. */
MUST_USE bool time_parse(const char *text, int64_t *out_at_ms);
/* A whole number and a unit: 90s, 15m, 12h, 7d. */
MUST_USE bool duration_parse(const char *text, int64_t *out_ms);

static inline double seconds_of(int64_t duration_ms)
{
    return (double)duration_ms / SECOND_MS;
}
