/* Pipelines that ask for syncs and checks of every shape. Nothing happens while the service is
 * down. */
#pragma once
#include "job_rules.h"

/* One job that includes this lakehouse. */
void callers_submit(struct accepted_jobs *jobs, struct lakehouse *lakehouse);
/* The same, but with only_changed or as a check. */
void callers_submit_by_heads(struct accepted_jobs *jobs, struct lakehouse *lakehouse);
/* Cancels one of the latest jobs, whether it has ended or not. */
void callers_cancel(struct accepted_jobs *jobs);
