/* The ways in which scripts wait for a refresh, played against the virtual Fabric. */
#pragma once
#include "virtual_time/cloud.h"

struct baseline {
    bool obeys_retry_after; /* Between polls and after a 429. Else it polls each second. */
    bool retries_on_lock;
};

/* For an actor: looks the endpoint up, refreshes it and waits. Whether it got the report. */
bool baseline_sync(struct baseline baseline, struct cloud *cloud,
                   const struct lakehouse *lakehouse);
