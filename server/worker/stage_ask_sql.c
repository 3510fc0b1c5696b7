#include "lakesync/jobs/sighting.h"
#include "lakesync/onelake/storage.h"
#include "lakesync/onelake/test_rows.h"
#include "lakesync/sql/catalog_cache.h"
#include "lakesync/worker/stages.h"

struct asking {
    const struct step *step;
    struct target *target;
    struct onelake onelake;
    int64_t until_ms;
    int questions;
};

static bool find_version(const struct asking *self, const struct table_result *table, bool *out,
                         struct error *err)
{
    struct head head = {table->head.folder, FACT_NOT_ASKED};
    bool is_read =
        onelake_read_heads(&self->onelake, self->step->arena, &(struct heads){&head, 1, 1}, 1, err);
    *out = head.commit.at_ms != 0 && head.commit.version >= table->sql_version.value;
    return is_read;
}

static bool ask_log(const struct asking *self, const struct table_result *table,
                    const struct sql_table *seen, enum log_question question, bool *out,
                    struct error *err)
{
    struct arena *arena = self->step->arena;
    const struct head *head = &table->head;
    if (question == ASK_VERSION_EXISTS)
        return find_version(self, table, out, err);
    if (question == ASK_OVERWRITTEN)
        return onelake_find_test_rows(&self->onelake, arena, head->folder, head->commit.version,
                                      seen->timestamp_us, out, err);
    struct log_search search = {FACT_NOT_ASKED, head->commit.version, table->sql_version.value};
    bool is_read = true;
    while (is_read && search.state == FACT_NOT_ASKED)
        is_read = onelake_search_log(&self->onelake, arena, head->folder, &search, err);
    *out = search.state == FACT_KNOWN && search.change.at_ms == 0;
    return is_read;
}

/* A log that cannot tell leaves the table behind: the endpoint has said as much. */
static bool weigh(struct asking *self, const struct sql_catalog *survey, struct error *err)
{
    struct arena *arena = self->step->arena;
    EACH(table, &self->target->tables) {
        if (!table->awaits_sql)
            continue;
        const struct sql_table *seen = sighting_of(arena, self->target, table, survey);
        enum log_question question = sighting_weigh(arena, self->target, table, seen);
        if (question == ASK_NOTHING || ++self->questions > LOGS_PER_STEP_MAX)
            continue;
        bool is_yes = false;
        bool is_told = ask_log(self, table, seen, question, &is_yes, err);
        if (!is_told && (fault_is_temporary(err) || !storage_is_refused(err)))
            return false;
        sighting_weigh_log(arena, table, is_told && is_yes);
    }
    return true;
}

/* Gives the time of the next step. */
static int64_t follow_up(const struct asking *self, const struct sql_catalog *survey)
{
    struct target *target = self->target;
    int64_t now_ms = step_moment(self->step).now_ms;
    target->retries = 0;
    if (self->questions > LOGS_PER_STEP_MAX ||
        (survey->asked_at_ms >= self->until_ms && sighting_conclude(target)))
        return now_ms;
    target->survey_after_ms = survey->asked_at_ms;
    return sighting_next_round_ms(target, self->until_ms, now_ms);
}

/* Waiting for the quota uses up the job's time, but not the endpoint's. */
static bool suffer(const struct asking *self, int64_t *out_due_at_ms, struct error *err)
{
    struct moment moment = step_moment(self->step);
    bool is_queued = err->fault == FAULT_PACED || err->fault == FAULT_THROTTLED;
    int64_t limit_ms = is_queued ? sighting_last_call_ms(self->target) : self->until_ms;
    if (fault_is_temporary(err) && moment.now_ms < limit_ms) {
        step_log_fault("target met a fault", self->target->job_id, err);
        *out_due_at_ms =
            min_i64(limit_ms, target_on_fault(self->step->arena, self->target, err, moment));
        return true;
    }
    if (fault_is_temporary(err) && sighting_conclude(self->target))
        return true;
    err->fault = FAULT_LASTING;
    return stage_cannot_verify(err);
}

bool stage_ask_sql(const struct step *step, struct target *target, int64_t *out_due_at_ms,
                   struct error *err)
{
    struct session sql = {step->engine, target->tenant, target->job_id, BUCKET_SQL};
    struct session storage = {step->engine, target->tenant, target->job_id, BUCKET_ONELAKE};
    struct asking self = {step, target, session_onelake(&storage, &target->ref),
                          sighting_until_ms(target, step->engine->settings->sql_wait_ms)};
    struct sql_catalog survey;
    struct fabric fabric = session_fabric(&sql);
    struct sql_endpoint endpoint = {&fabric, step->engine->entropy, target->tenant, &target->ref,
                                    target->deadline_at_ms};
    if (!catalog_cache_get(step->engine->catalog_cache, step->arena, &endpoint,
                           target->survey_after_ms,
                           target->spec.create_test_tables ? TEST_TABLE_ROWS : 0, &survey, err) ||
        !weigh(&self, &survey, err))
        return suffer(&self, out_due_at_ms, err);
    *out_due_at_ms = follow_up(&self, &survey);
    return true;
}
