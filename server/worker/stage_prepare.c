#include "lakesync/jobs/evidence.h"
#include "lakesync/worker/stages.h"

bool stage_cannot_verify(struct error *err)
{
    if (!fault_is_temporary(err)) {
        err->code = ERROR_VERIFICATION_FAILED;
        err->fault = FAULT_LASTING;
    }
    error_prefix(err, "the check could not run");
    return false;
}

static bool write_test_tables(const struct step *step, const struct onelake *onelake,
                              struct target *target, struct error *err)
{
    int64_t timestamp_us = step_moment(step).now_ms * 1000;
    for (size_t i = 0; i < COUNT_OF(test_table_names); i++) {
        struct table_name folder =
            evidence_folder(&target->ref, (struct table_name){.name = test_table_names[i]});
        if (!onelake_write_test_table(onelake, step->arena, folder, timestamp_us, err))
            return false;
    }
    target->test_timestamp_us = timestamp_us;
    return true;
}

static bool find_heads(const struct step *step, const struct onelake *onelake,
                       struct target *target, struct error *err)
{
    struct heads found = {0};
    struct texts troubles = {0};
    if (target->spec.verify == VERIFY_FABRIC) {
        EACH(table, &target->tables)
            if (table->is_test)
                LIST_ADD(
                    step->arena, &found,
                    (struct head){evidence_folder(&target->ref, table->asked_as), FACT_NOT_ASKED});
    } else if (!onelake_list_tables(onelake, step->arena, target->ref.default_schema,
                                    evidence_has_schemas(&target->ref), &found, &troubles, err)) {
        return false;
    }
    EACH(trouble, &troubles)
        target_warn(step->arena, target, "freshness_unknown", *trouble);
    evidence_choose_heads(step->arena, target, &found);
    target->has_found_heads = true;
    return true;
}

static bool has_pending(const struct heads *heads)
{
    EACH(head, heads)
        if (head->state == FACT_NOT_ASKED)
            return true;
    return false;
}

bool stage_prepare(const struct step *step, struct target *target, struct error *err)
{
    struct session session = {step->engine, target->tenant, target->job_id, BUCKET_ONELAKE};
    struct onelake onelake = session_onelake(&session, &target->ref);
    if (target->spec.create_test_tables && target->test_timestamp_us == 0)
        return write_test_tables(step, &onelake, target, err);
    if (target->spec.skip_refresh) {
        target_warn(step->arena, target, "not_refreshed",
                    "the test tables were written, but the SQL endpoint was not refreshed");
        target_end(target, STATUS_SUCCEEDED, (struct problem){0});
        return true;
    }
    if (!(target->has_found_heads || find_heads(step, &onelake, target, err)) ||
        !onelake_read_heads(&onelake, step->arena, &target->heads, HEADS_PER_STEP_MAX, err))
        return stage_cannot_verify(err);
    target->is_prepared = !has_pending(&target->heads);
    target->stage = target->is_prepared ? STAGE_WAITING : STAGE_PREPARING;
    return true;
}
