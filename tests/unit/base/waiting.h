/* The one way in which a unit test waits for another thread. */
#pragma once
#include <assert.h>
#include <poll.h>

#include "lakesync/base/time.h"

/* Only a broken test waits a minute. It aborts, since cmocka can fail only on the main thread. */
#define WAIT_UNTIL(condition)                                                                \
    for (int64_t give_up_at_ms = monotonic_ms() + MINUTE_MS; !(condition); poll(NULL, 0, 1)) \
    assert(monotonic_ms() < give_up_at_ms)
