#include "lakesync/base/time.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define YEAR_9999_MS (253370764800 * SECOND_MS)

static int64_t read_ms(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return now.tv_sec * SECOND_MS + now.tv_nsec / 1000000;
}

static int64_t system_now_ms(void *self)
{
    (void)self;
    return read_ms(CLOCK_REALTIME);
}

const struct clock system_clock = {.now_ms = system_now_ms};

static int64_t boot_now_ms(void *self)
{
    (void)self;
    return read_ms(CLOCK_BOOTTIME);
}

const struct clock boot_clock = {.now_ms = boot_now_ms};

int64_t clock_now_ms(const struct clock *clock)
{
    return clock->now_ms(clock->self);
}

int64_t monotonic_ms(void)
{
    return read_ms(CLOCK_MONOTONIC);
}

void condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t wait_ms)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    int64_t nanoseconds = until.tv_nsec + clamp_i64(wait_ms, 0, DAY_MS) * 1000000;
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &until);
}

struct time_text time_format(int64_t at_ms)
{
    struct time_text out;
    struct tm parts;
    gmtime_r(&(time_t){at_ms / SECOND_MS}, &parts);
    size_t size = strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%S", &parts);
    (void)snprintf(out.text + size, sizeof out.text - size, ".%03dZ", (int)(at_ms % SECOND_MS));
    return out;
}

/* What may follow the seconds: a fraction, then Z or an offset. Gives the milliseconds to add. */
static bool parse_tail(const char *tail, int64_t *out_ms)
{
    *out_ms = 0;
    if (*tail == '.' && isdigit((unsigned char)tail[1]))
        for (int64_t scale = 100; isdigit((unsigned char)*++tail); scale /= 10)
            *out_ms += (*tail - '0') * scale;
    if (*tail != '+' && *tail != '-')
        return !*tail || strcmp(tail, "Z") == 0;
    struct tm offset = {0};
    const char *end = strptime(tail + 1, "%H:%M", &offset);
    *out_ms += (*tail == '+' ? -1 : 1) * (offset.tm_hour * HOUR_MS + offset.tm_min * MINUTE_MS);
    return end && !*end;
}

/* 0 if it is not one. */
static int64_t parse_rfc3339(const char *text)
{
    struct tm parts = {0};
    const char *tail = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    int64_t extra_ms = 0;
    if (!tail || !parse_tail(tail, &extra_ms))
        return 0;
    int day = parts.tm_mday;
    int64_t at_ms = timegm(&parts) * SECOND_MS + extra_ms;
    return parts.tm_mday == day ? at_ms : 0; /* timegm turns 30 February into a day of March. */
}

bool time_parse(const char *text, int64_t *out_at_ms)
{
    if (!text)
        return false;
    /* Only an HTTP date names GMT. libcurl would take many other texts for dates too. */
    int64_t at_ms = strstr(text, "GMT")
                        ? min_i64(curl_getdate(text, NULL), YEAR_9999_MS) * SECOND_MS
                        : parse_rfc3339(text);
    if (at_ms <= 0 || at_ms >= YEAR_9999_MS)
        return false;
    *out_at_ms = at_ms;
    return true;
}

bool duration_parse(const char *text, int64_t *out_ms)
{
    static const char units[] = "smhd";
    static const int64_t unit_ms[] = {SECOND_MS, MINUTE_MS, HOUR_MS, DAY_MS};
    if (!text)
        return false;
    size_t digits = strspn(text, "0123456789");
    const char *unit = text[digits] ? strchr(units, text[digits]) : NULL;
    if (digits == 0 || digits > 9 || !unit || text[digits + 1])
        return false;
    *out_ms = strtoll(text, NULL, 10) * unit_ms[unit - units];
    return true;
}
