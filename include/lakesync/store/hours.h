/* What happened at each endpoint, by the hour. */
#pragma once
#include "lakesync/store/store.h"

#define HOURS_KEPT_MS (90 * DAY_MS)

struct hour {
    int64_t at_ms;
    int64_t syncs;
    int64_t failures;
    int64_t worst_lag_ms;
};

struct hours {
    LIST_OF(struct hour);
};

/* Adds the counts to the present hour, and raises its worst lag. */
void hours_add(struct tx *tx, const char *endpoint_key, struct hour addition);
/* From the hour that holds `since_ms`, the oldest first. */
struct hours hours_load(struct tx *tx, const char *endpoint_key, int64_t since_ms);
void hours_sweep(struct tx *tx);
