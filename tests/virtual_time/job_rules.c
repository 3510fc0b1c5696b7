#include "job_rules.h"

#include <string.h>

#include "evidence_rules.h"
#include "lakesync/store/jobs.h"
#include "lakesync/store/query.h"

enum cell { CELL_STATUS, CELL_FINISHED_AT, CELL_DOCUMENT, CELL_COUNT };

static void on_ending(void *self, const struct ending *ending)
{
    struct accepted_jobs *jobs = self;
    jobs->has_new_ending = true;
}

void job_rules_watch(struct accepted_jobs *jobs)
{
    jobs->service->listener = (struct store_listener){.on_ending = on_ending, .self = jobs};
}

void job_rules_add(struct accepted_jobs *jobs, struct accepted_job accepted)
{
    EACH(target, &accepted.requested)
        for (size_t t = 0; t < TABLE_COUNT; t++)
            target->heads[t] = virtual_table_head(&target->lakehouse->tables[t]);
    accepted.may_fail = accepted.mode == MODE_CHECK ||
                        accepted.job.deadline_at_ms - accepted.job.created_at_ms < LONG_TIMEOUT_MS;
    LIST_ADD(jobs->service->world->arena, jobs, accepted);
}

static bool cannot_sync(const struct virtual_table *table)
{
    return table->is_broken || table->is_blocked || table->is_omitted ||
           virtual_table_is_behind(table, table->skipped_version);
}

static bool is_falsely_skipped(const struct lakehouse *lakehouse, size_t t)
{
    const struct refresh_run *run = lakehouse->running;
    return run && run->rows[t].result == RESULT_NOT_RUN && run->rows[t].is_false;
}

/* Times that are too close leave a table unconfirmed, which only a version from SQL makes up for.
 */
static bool may_lack_evidence(const struct virtual_table *table, enum level min_evidence)
{
    bool can_verify = table->has_new_engine && !table->is_log_denied;
    return min_evidence == LEVEL_CONSISTENT || (min_evidence > LEVEL_CONSISTENT && !can_verify);
}

/* The legacy route does not name the engine, so the new one's NotRun after data looks false. */
static bool may_look_stale(const struct service *service, const struct virtual_table *table)
{
    return service->settings.refresh_api == API_LEGACY && table->has_new_engine &&
           virtual_table_head(table) > 0 &&
           service->cloud->tenant->not_run_after_data_per_mille > 0;
}

static bool has_lasting_fault(const struct service *service, const struct accepted_job *accepted,
                              const struct requested_target *target)
{
    for (size_t t = 0; t < TABLE_COUNT; t++) {
        const struct virtual_table *table = &target->lakehouse->tables[t];
        bool is_absent =
            target->request.is_selective && !virtual_table_exists(table, target->heads[t]);
        if (target_needs_table(target, t) &&
            (is_absent || virtual_table_was_dropped_after(table, target->heads[t]) ||
             is_falsely_skipped(target->lakehouse, t) || cannot_sync(table) ||
             may_look_stale(service, table) || may_lack_evidence(table, accepted->min_evidence)))
            return true;
    }
    return false;
}

static void check_running(const struct service *service, struct accepted_job *accepted)
{
    int64_t due_at_ms = max_i64(accepted->job.deadline_at_ms, service->up_at_ms);
    if (service->world->now_ms > due_at_ms)
        world_fail(service->world, "job %s is past its deadline", accepted->job.id);
    EACH(target, &accepted->requested)
        accepted->may_fail = accepted->may_fail || has_lasting_fault(service, accepted, target);
}

static enum counter ending_of(const char *status, const char *code)
{
    if (text_equal(status, "succeeded"))
        return SAW_SUCCEEDED;
    if (text_equal(status, "canceled"))
        return SAW_CANCELED;
    return text_equal(code, "timeout") ? SAW_TIMED_OUT : SAW_FAILED;
}

static void check_ending(struct accepted_jobs *jobs, struct tx *tx, struct accepted_job *accepted,
                         const char **cells)
{
    struct world *world = jobs->service->world;
    struct job_view view;
    const char *text = cells[CELL_DOCUMENT] && job_load(tx, accepted->job.id, DOCUMENT_WHOLE, &view)
                           ? view.document
                           : "";
    const cJSON *document = json_parse(tx->arena, text, strlen(text), tx->err);
    const cJSON *error = json_get(document, "error");
    const char *message = text_or(json_text(error, "message"), "");
    enum counter ending = ending_of(cells[CELL_STATUS], json_text(error, "code"));
    world_note(world, ending, "%s %s", accepted->job.id, text);
    if (accepted->mode == MODE_CHECK && ending == SAW_SUCCEEDED)
        world_note(world, SAW_CHECK_PASSED, "%s", accepted->job.id);
    evidence_rules_check(jobs, accepted, tx->arena, document);
    if (ending == SAW_TIMED_OUT && world->now_ms >= accepted->job.created_at_ms + LONG_TIMEOUT_MS)
        world_fail(world, "job %s was stuck: %s", accepted->job.id, message);
    jobs->healthy_count += !accepted->may_fail;
    jobs->healthy_successes += !accepted->may_fail && ending == SAW_SUCCEEDED;
    accepted->cells = arena_alloc(world->arena, CELL_COUNT * sizeof *cells);
    for (enum cell cell = 0; cell < CELL_COUNT; cell++)
        accepted->cells[cell] = text_copy(world->arena, cells[cell]);
}

static void check_unchanged(const struct world *world, const struct accepted_job *accepted,
                            const char **cells)
{
    for (enum cell cell = 0; cell < CELL_COUNT; cell++)
        if (!text_equal(cells[cell], accepted->cells[cell]))
            world_fail(world, "ended job %s changed from %s to %s", accepted->job.id,
                       text_or(accepted->cells[cell], "nothing"), text_or(cells[cell], "nothing"));
}

static const char **find_row(const struct rows *rows, const char *job_id)
{
    EACH(row, rows)
        if (text_equal((*row)[CELL_COUNT], job_id))
            return *row;
    return NULL;
}

static void check_jobs(struct tx *tx, void *context)
{
    struct accepted_jobs *jobs = context;
    struct rows rows = tx_execute(
        tx, &(struct statement){.sql = "SELECT status, finished_at, document, id FROM jobs"});
    EACH(accepted, jobs) {
        const char **cells = find_row(&rows, accepted->job.id);
        if (!cells)
            world_fail(jobs->service->world, "job %s is lost", accepted->job.id);
        if (accepted->cells)
            check_unchanged(jobs->service->world, accepted, cells);
        else if (status_is_final((enum status)text_index(status_names, cells[CELL_STATUS])))
            check_ending(jobs, tx, accepted, cells);
    }
}

void job_rules_check(struct accepted_jobs *jobs)
{
    EACH(accepted, jobs)
        if (!accepted->cells)
            check_running(jobs->service, accepted);
    if (!jobs->has_new_ending)
        return;
    jobs->has_new_ending = false;
    struct arena *arena = arena_new();
    service_transact(jobs->service, arena, check_jobs, jobs);
    arena_free(arena);
}

static void check_idle(struct tx *tx, void *context)
{
    static const char *const work[] = {
        "targets", "refreshes",
        ("task_queue WHERE id NOT IN"
         " (SELECT 'look_up/' || id FROM endpoints WHERE health = 'failing')"),
        "endpoints WHERE failing_tables > 0 AND health <> 'failing'"};
    const struct world *world = context;
    for (size_t i = 0; i < COUNT_OF(work); i++) {
        const char *sql = text_format(tx->arena, "SELECT id FROM %s", work[i]);
        struct rows rows = tx_execute(tx, &(struct statement){.sql = sql});
        if (rows.count > 0)
            world_fail(world, "%s is left in %s", rows.items[0][0], work[i]);
    }
    if (jobs_count_unfinished(tx) != 0)
        world_fail(world, "%d jobs count as unfinished", (int)jobs_count_unfinished(tx));
}

void job_rules_check_idle(struct accepted_jobs *jobs)
{
    struct world *world = jobs->service->world;
    service_transact(jobs->service, world->arena, check_jobs, jobs);
    service_transact(jobs->service, world->arena, check_idle, world);
}
