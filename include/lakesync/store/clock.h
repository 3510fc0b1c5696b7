/* The store's time: a steady clock whose source is the database server's, or else our own. */
#pragma once
#include "lakesync/store/query.h"
#include "lakesync/store/steady_clock.h"

struct store_time {
    struct clock clock;         /* Safe for any thread. The functions below are the writer's. */
    const struct clock *source; /* NULL if it is the server's. */
    const struct clock *monotonic;
    pthread_mutex_t mutex;
    struct steady_clock steady;
};

/* It must not move afterwards. */
void store_time_init(struct store_time *time, const struct store_settings *settings,
                     bool is_shared);
void store_time_destroy(struct store_time *time);

/* Takes over the correction that the database holds. Call it once, after the migrations. */
void store_time_load(struct store_time *time, struct tx *tx);
/* Takes what the server said when a write began, having been asked at this monotonic time. */
void store_time_observe(struct store_time *time, const struct server_state *server,
                        int64_t asked_at_ms);
/* Writes the correction if it has changed, and gives it for store_time_committed. */
int64_t store_time_save(struct store_time *time, struct tx *tx);
void store_time_committed(struct store_time *time, int64_t correction);
