/* The calls that a target makes by itself. Each action makes a bounded number, and files what they
 * bring among the tables' facts. What it has learnt before a fault stays learnt. */
#pragma once
#include "lakesync/jobs/target_next.h"
#include "lakesync/worker/session.h"
#include "lakesync/worker/step.h"

struct target_work {
    const struct step *step;
    struct target *target;
    struct check_policy policy;
    const struct table_histories *histories;
};

MUST_USE bool write_test_tables(const struct target_work *work, struct error *err);
/* Finds the tables in OneLake, before the first refresh. */
MUST_USE bool list_folders(const struct target_work *work, struct error *err);
/* Reads the heads and commits that the tables' verdicts ask for. */
MUST_USE bool read_delta(const struct target_work *work, struct error *err);
/* Asks the endpoint once. Passing faults are waited out here, within the target's wait for SQL. */
MUST_USE bool read_sql(const struct target_work *work, struct error *err);
/* Asks whether a mirrored database replicates. A refusal becomes a warning. */
MUST_USE bool read_mirror(const struct target_work *work, struct error *err);

/* For a lasting fault in a check that the caller asked for: makes it verification_failed. False. */
bool cannot_verify(struct error *err);
