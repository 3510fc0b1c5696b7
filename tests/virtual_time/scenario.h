/* One seed's scenario: a small tenant, some minutes of jobs and faults, and then neither. */
#pragma once
#include "job_rules.h"

/* Runs it to the end, checking the rules after every event. */
struct accepted_jobs *scenario_run(struct world *world);
