/* Which changes the service may take to have arrived, when it sends no refresh to find out.
 *
 * A change is *covered* if the endpoint has it. It is also covered if Fabric has misled the
 * service: a refresh that began after it said Success or NotRun, and the log does not plainly show
 * otherwise. The drop of a table that no job has passed with its log counts as covered, as nothing
 * shows it. */
#pragma once
#include "tenant.h"

#define VERSION_NEVER INT64_MAX

/* The version of the table's oldest change that is not covered, or VERSION_NEVER. */
int64_t coverage_first_gap(const struct tenant *tenant, struct lakehouse *lakehouse, size_t t);
