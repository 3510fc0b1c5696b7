/* A target's action that writes the test tables into OneLake. */
#include "lakesync/onelake/storage.h"
#include "lakesync/worker/actions.h"

bool write_test_tables(const struct target_work *work, struct error *err)
{
    struct target *target = work->target;
    struct session session = {work->step->engine, target->tenant, target->job_id, BUCKET_ONELAKE};
    struct onelake onelake = session_onelake(&session, &target->ref);
    int64_t timestamp_us = step_moment(work->step).now_ms * 1000;
    for (size_t i = 0; i < COUNT_OF(test_table_names); i++) {
        struct table_key key = {.parts.name = test_table_names[i]};
        if (!onelake_write_test_table(&onelake, work->step->arena,
                                      table_key_folder(&key, &target->tables.layout), timestamp_us,
                                      err)) {
            err->fault = storage_item_is_gone(err) ? FAULT_DOUBTFUL : err->fault;
            return false;
        }
    }
    target->progress.test_timestamp_us = timestamp_us;
    return true;
}
