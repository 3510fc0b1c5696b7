/* Why a target has not ended yet. */
#pragma once
#include "lakesync/jobs/target.h"

/* `refresh` is that of the endpoint at which the target waits, or NULL. The job id is of the job
 * for which that refresh was sent, if that is another. */
struct waiting_for target_waiting_for(const struct target *target, const struct refresh *refresh,
                                      int64_t now_ms);
