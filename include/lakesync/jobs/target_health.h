/* What the end of a target says about its endpoint. */
#pragma once
#include "lakesync/jobs/target.h"
#include "lakesync/refresh/health.h"

/* For a target that has ended. Without a job id if it says nothing, as after a misspelt name. */
struct health_event target_health_event(const struct target *target);

/* Whether it failed in a way that a deleted or renamed item, or workspace, would explain. */
bool target_suggests_removal(const struct target *target);

/* Whether a job or target that failed with this code had judged all of its tables. */
bool code_is_verdict(const char *code);
