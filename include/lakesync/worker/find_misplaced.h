/* Delta tables that lie where the SQL endpoint does not look. */
#pragma once
#include "lakesync/worker/delta_reader.h"

/* Adds a finding for each that the heads of the target's own tables will not show. The target must
 * have taken in the listing. It adds none if it fails. */
MUST_USE bool find_misplaced(struct delta_reader *reader, struct target *target,
                             const struct folder_listing *listing, struct error *err);
