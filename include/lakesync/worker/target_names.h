/* The names that a target is shown by, where its caller gave ids. Nothing here waits or fails. */
#pragma once
#include "lakesync/jobs/target.h"
#include "lakesync/worker/engine.h"

/* Fills in the names that the target lacks, where the name cache has them. */
void target_names_recall(const struct engine *engine, struct arena *arena, struct target *target);

/* Call it once Fabric has answered a look-up in the target's workspace. It keeps the names that
 * were found for later targets, and has the workspace's name looked up if it was given by id. */
void target_names_keep(const struct engine *engine, struct arena *arena,
                       const struct target *target);
