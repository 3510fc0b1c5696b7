/* The rules about calls, checked as each one leaves the service:
 *
 * - No call is made during a Retry-After that the service was handed.
 * - A check calls no procedure, and a watch's look makes no query.
 * - No recreate is wider than a running job asked for.
 * - No refresh is sent while the service knows of another on that endpoint, or of as many in the
 *   workspace as it allows. What was lost with an answer, a lease or a process is not known,
 *   and neither is a refresh whose third poll in a row was refused for good. */
#pragma once
#include "job_rules.h"

/* Watches the service's calls, and notes in the tenant which answers reached it. */
void call_rules_watch(const struct accepted_jobs *jobs);
