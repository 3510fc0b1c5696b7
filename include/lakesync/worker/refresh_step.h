/* Storing what a call to a refresh route brought. */
#pragma once
#include "lakesync/fabric/refresh.h"
#include "lakesync/worker/step.h"

struct refresh_step {
    const struct step *step;
    struct refresh refresh;
    struct progress progress;
    bool failed;
    struct error fault;
};

const struct refresh_route *route_of(enum refresh_api api);

/* Schedules the next poll, or ends the refresh: its result is stored for its targets. */
void refresh_step_save(struct refresh_step *self);
