/* Asking Fabric whether a mirrored database still replicates. */
#include "lakesync/fabric/mirroring.h"
#include "lakesync/jobs/target_findings.h"
#include "lakesync/worker/actions.h"

/* No verdict rests on the status, so only a job that fails on findings must have it. */
enum { RETRIES_MAX = 2 };

bool read_mirror(const struct target_work *work, struct error *err)
{
    struct arena *arena = work->step->arena;
    struct target *target = work->target;
    struct session session = {work->step->engine, target->tenant, target->job_id};
    struct fabric fabric = session_fabric(&session);
    struct mirror_stops stops = {0};
    if (!fabric_find_mirror_stops(&fabric, arena, &target->ref, &stops, err)) {
        if (target->spec.fail_on_findings)
            return cannot_verify(err);
        if (fault_is_temporary(err) && target->retries < RETRIES_MAX)
            return false;
        target_warn(arena, target, "mirror_status_unknown",
                    text_format(arena, "Fabric did not say whether the mirror replicates: %s",
                                err->message));
    }
    EACH(stop, &stops)
        target_add_finding(arena, target, stop->table,
                           mirror_finding(arena, stop->table.name, stop->status, stop->error));
    target->progress.has_read_mirror = true;
    return true;
}
