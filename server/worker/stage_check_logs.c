#include "lakesync/jobs/evidence.h"
#include "lakesync/jobs/vanished.h"
#include "lakesync/onelake/storage.h"
#include "lakesync/worker/stages.h"

static bool awaits_head(const struct table_result *table)
{
    return table->is_in_doubt && table->head.state == FACT_NOT_ASKED && table->head.folder.name;
}

/* Nobody asked for these look-ups, so a fault only leaves their tables as Fabric reported them. */
static void read_late_heads(const struct step *step, const struct onelake *onelake,
                            struct target *target)
{
    struct heads heads = {0};
    EACH(table, &target->tables)
        if (awaits_head(table))
            LIST_ADD(step->arena, &heads, table->head);
    struct error err;
    bool failed = heads.count > 0 &&
                  !onelake_read_heads(onelake, step->arena, &heads, HEADS_PER_STEP_MAX, &err);
    size_t next = 0;
    EACH(table, &target->tables) {
        if (!awaits_head(table) || next == heads.count)
            continue;
        table->head = heads.items[next++];
        if (!failed || !awaits_head(table))
            continue;
        if (vanished_is_pending(table) && !fault_is_temporary(&err))
            table->head = (struct head){.state = FACT_UNAVAILABLE,
                                        .trouble = text_copy(step->arena, err.message)};
        else
            evidence_give_up(step->arena, target, table, err.message);
    }
}

static bool check_log(const struct step *step, const struct onelake *onelake, struct target *target,
                      struct table_result *table, struct error *err)
{
    struct log_search search = {FACT_NOT_ASKED, table->head.commit.version, -1,
                                commit_consistent_before_ms(table->covered_until_ms)};
    bool is_read = true;
    while (is_read && search.state == FACT_NOT_ASKED)
        is_read = onelake_search_log(onelake, step->arena, table->head.folder, &search, err);
    if (search.state == FACT_UNAVAILABLE)
        evidence_give_up(step->arena, target, table, search.trouble);
    else if (is_read)
        evidence_weigh_change(step->arena, target, table, search.change);
    else if (fault_is_temporary(err))
        return false;
    else if (target->spec.verify > VERIFY_FABRIC && !storage_is_refused(err))
        return stage_cannot_verify(err);
    else
        evidence_give_up(step->arena, target, table, err->message);
    return true;
}

bool stage_check_logs(const struct step *step, struct target *target, struct texts *pardoned,
                      struct error *err)
{
    struct session session = {step->engine, target->tenant, target->job_id, BUCKET_ONELAKE};
    struct onelake onelake = session_onelake(&session, &target->ref);
    read_late_heads(step, &onelake, target);
    vanished_weigh(step->arena, target, pardoned);
    int logs_read = 0;
    EACH(table, &target->tables) {
        if (!table->is_in_doubt || awaits_head(table))
            continue;
        bool is_weighed = evidence_weigh_head(step->arena, target, table);
        if (table->failed_earlier && table->outcome == OUTCOME_UNCHANGED)
            LIST_ADD(step->arena, pardoned, table->name);
        if (!is_weighed && logs_read++ < LOGS_PER_STEP_MAX &&
            !check_log(step, &onelake, target, table, err))
            return false;
    }
    return true;
}
