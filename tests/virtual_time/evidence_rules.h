/* The rules about verdicts, checked in an ended job's document against the truth.
 *
 * A table *passes* if it is `refreshed` or `unchanged`. It is *behind* if the endpoint lacks a
 * change that was made before the job was accepted. Each level of evidence claims:
 *
 * - reported: a refresh that began after the job was accepted said Success or NotRun of it.
 * - consistent: that, its log could be read, and it is not behind unless Fabric gives a last sync
 *   time after the change.
 * - visible: `reported`, and a query made after the job was accepted listed it. On the new engine
 *   it is not behind, unless its log is denied.
 * - verified: such a query showed it unblocked, with every change up to its `delta_version`.
 *
 * A table that passes has the evidence that `verify` and `min_evidence` ask for. Where the job
 * checks OneLake, or the service lost the report of its failure, it does not pass while behind if
 * its log shows that plainly. Once the service saw it fail or called it stale, it does not pass
 * while behind that version, unless Fabric has claimed a sync since. A target that succeeds leaves
 * out no table that it could know of.
 *
 * Under only_changed and in a check, a table may pass without a refresh. Its log can then be read,
 * every change made before the job is covered (coverage.h), and the claims above hold with "after
 * its last change" for "after the job was accepted". A check takes part in no refresh, and excuses
 * only changes that are younger than its max_lag_seconds. */
#pragma once
#include "accepted_job.h"
#include "lakesync/base/json.h"

/* Also notes the tables that the document calls stale. */
void evidence_rules_check(struct accepted_jobs *jobs, const struct accepted_job *accepted,
                          struct arena *arena, const cJSON *document);
