/* Lets only a few steps at once call one place, such as an item in OneLake, so that a place that
 * hangs holds only a few threads. Safe for any number of threads. */
#pragma once
#include "lakesync/base/error.h"

struct occupancy;

/* Belongs to the step, which keeps it alive until it leaves. */
struct occupant {
    const char *place;
    int64_t entered_at_ms;
    struct occupant *next;
};

MUST_USE struct occupancy *occupancy_new(void);
void occupancy_free(struct occupancy *occupancy);

/* Fails with FAULT_PACED if `count_max` others are at the same place. */
MUST_USE bool occupancy_enter(struct occupancy *occupancy, struct occupant *occupant,
                              size_t count_max, struct error *err);
void occupancy_leave(struct occupancy *occupancy, const struct occupant *occupant);
