/* Asking Fabric whether a mirrored database still replicates. */
#include "lakesync/fabric/mirroring.h"
#include "lakesync/jobs/target_findings.h"
#include "lakesync/worker/actions.h"

/* No verdict rests on the status, so only a job that fails on findings must have it. */
enum { RETRIES_MAX = 2 };

/* A mirror without schemas folds the source's schema into the table's name: sales_orders. */
static struct table_name name_in_mirror(struct arena *arena, const struct target *target,
                                        struct table_name source)
{
    if (target->ref.default_schema || !source.schema || !source.name)
        return source;
    const char *plain = table_name_format(arena, source, NULL);
    const char *folded = text_format(arena, "%s_%s", source.schema, source.name);
    struct table_name name = source;
    EACH(table, &target->tables) {
        if (text_equal_nocase(table->facts.key.name, plain))
            return source;
        if (text_equal_nocase(table->facts.key.name, folded))
            name = (struct table_name){.name = table->facts.key.name};
    }
    return name;
}

bool read_mirror(const struct target_work *work, struct error *err)
{
    struct arena *arena = work->step->arena;
    struct target *target = work->target;
    struct session session = {work->step->engine, target->tenant, target->job_id,
                              .is_optional = target->spec.mode == MODE_LOOK};
    struct fabric fabric = session_fabric(&session);
    struct mirror_stops stops = {0};
    if (!fabric_find_mirror_stops(&fabric, arena, &target->ref, &stops, err)) {
        if (target->spec.fail_on_findings || target->spec.mode == MODE_LOOK)
            return cannot_verify(err);
        if (fault_is_temporary(err) && target->retries < RETRIES_MAX)
            return false;
        target_warn(arena, target, "mirror_status_unknown",
                    text_format(arena, "Fabric did not say whether the mirror replicates: %s",
                                err->message));
    }
    EACH(stop, &stops)
        target_add_finding(arena, target, name_in_mirror(arena, target, stop->table),
                           mirror_finding(arena, stop->table.name, stop->status, stop->error));
    target->progress.has_read_mirror = true;
    return true;
}
