#include "lakesync/store/clock.h"

static int64_t now_ms(void *self)
{
    struct store_time *time = self;
    pthread_mutex_lock(&time->mutex);
    int64_t monotonic_now_ms = clock_now_ms(time->monotonic);
    if (time->source) {
        int64_t source_ms = clock_now_ms(time->source);
        struct clock_reading reading = {source_ms, monotonic_now_ms, clock_now_ms(time->monotonic),
                                        time->steady.stored_correction};
        steady_clock_observe(&time->steady, reading);
        monotonic_now_ms = reading.answered_at_ms;
    }
    int64_t steady_ms = steady_clock_read(&time->steady, monotonic_now_ms);
    pthread_mutex_unlock(&time->mutex);
    return steady_ms;
}

void store_time_init(struct store_time *time, const struct store_settings *settings, bool is_shared)
{
    *time = (struct store_time){
        .clock = {now_ms, time},
        .source = is_shared ? NULL : settings->clock,
        .monotonic = settings->monotonic ? settings->monotonic : settings->clock,
    };
    pthread_mutex_init(&time->mutex, NULL);
}

void store_time_destroy(struct store_time *time)
{
    pthread_mutex_destroy(&time->mutex);
}

void store_time_load(struct store_time *time, struct tx *tx)
{
    int64_t correction = rows_integer(tx_ask(tx, CLOCK_CORRECTION_QUERY), 0);
    pthread_mutex_lock(&time->mutex);
    steady_clock_resume(&time->steady, correction, clock_now_ms(time->monotonic));
    pthread_mutex_unlock(&time->mutex);
}

void store_time_observe(struct store_time *time, const struct server_state *server,
                        int64_t asked_at_ms)
{
    pthread_mutex_lock(&time->mutex);
    steady_clock_observe(&time->steady, (struct clock_reading){server->now_ms, asked_at_ms,
                                                               clock_now_ms(time->monotonic),
                                                               server->clock_correction});
    pthread_mutex_unlock(&time->mutex);
}

int64_t store_time_save(struct store_time *time, struct tx *tx)
{
    pthread_mutex_lock(&time->mutex);
    struct steady_clock steady = time->steady;
    pthread_mutex_unlock(&time->mutex);
    if (steady.correction != steady.stored_correction)
        SEND(tx,
             "INSERT INTO counters VALUES ('clock_correction', $1)"
             " ON CONFLICT (name) DO UPDATE SET value = $1",
             sql_integer(steady.correction));
    return steady.correction;
}

void store_time_committed(struct store_time *time, int64_t correction)
{
    pthread_mutex_lock(&time->mutex);
    time->steady.stored_correction = correction;
    pthread_mutex_unlock(&time->mutex);
}
