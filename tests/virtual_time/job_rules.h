/* The rules about jobs, checked against the store:
 *
 * - No accepted job is lost, or runs past its deadline.
 * - An ended job keeps the rules of evidence_rules.h, and never changes. */
#pragma once
#include "accepted_job.h"

void job_rules_watch(struct accepted_jobs *jobs);
/* Notes a job that was accepted just now, with the heads that its tables have. */
void job_rules_add(struct accepted_jobs *jobs, struct accepted_job accepted);

/* After every event. */
void job_rules_check(struct accepted_jobs *jobs);
/* Long after the last job: nothing but ended jobs may be left. */
void job_rules_check_idle(struct accepted_jobs *jobs);
