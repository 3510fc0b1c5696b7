#include "lakesync/store/lifecycle.h"

#include "lakesync/store/endpoints.h"
#include "lakesync/store/jobs.h"
#include "lakesync/store/query.h"
#include "lakesync/store/refreshes.h"
#include "lakesync/store/targets.h"

enum { EXPIRED_AT_ONCE_MAX = 100 };

static bool find_key_holder(struct tx *tx, const struct job *job, struct job_view *out)
{
    const char *id =
        job->idempotency_key ? job_find_by_key(tx, job->caller, job->idempotency_key) : NULL;
    if (!id || !job_load(tx, id, DOCUMENT_NONE, out))
        return false;
    if (job_holds_its_key(&out->job, tx->now_ms))
        return true;
    job_free_key(tx, id);
    return false;
}

bool job_accept(struct tx *tx, struct job *job, const struct targets *targets,
                struct error *refusal)
{
    struct job_view holder;
    if (find_key_holder(tx, job, &holder)) {
        if (!text_equal(holder.job.request_digest, job->request_digest))
            return FAIL(refusal, ERROR_IDEMPOTENCY_CONFLICT,
                        "this Idempotency-Key belongs to job %s, whose request was different",
                        holder.job.id);
        *job = holder.job;
        return true;
    }
    if (jobs_count_unfinished(tx) >= UNFINISHED_JOBS_MAX)
        return FAIL(refusal, ERROR_OVERLOADED, "%d jobs are unfinished, which is the limit",
                    UNFINISHED_JOBS_MAX);
    struct arena *outer = tx_begin_scratch(tx);
    job_insert(tx, job);
    tx_end_scratch(tx, outer);
    EACH(target, targets) {
        outer = tx_begin_scratch(tx);
        job_add_workspace(tx, job->id, target->spec.workspace);
        target_save(tx, target, NULL);
        task_schedule(tx, target_id(tx->arena, target), TASK_TARGET, tx->now_ms);
        tx_end_scratch(tx, outer);
    }
    return true;
}

static void announce_ending(struct tx *tx, const struct job *job, const struct target *decisive)
{
    struct arena *arena = tx->caller_arena;
    const struct attempts *attempts = &decisive->attempts;
    LIST_ADD(
        arena, &tx->endings,
        (struct ending){
            .job_id = text_copy(arena, job->id),
            .caller = text_copy(arena, job->caller),
            .status = job->status,
            .duration_ms = job->finished_at_ms - job->created_at_ms,
            .error = {text_copy(arena, decisive->error.code),
                      text_copy(arena, decisive->error.message)},
            .request_id = attempts->count > 0
                              ? text_copy(arena, attempts->items[attempts->count - 1].request_id)
                              : NULL,
        });
}

/* A job whose rows cannot be read must end all the same, or it would hold up every deadline. */
static struct targets stand_in_for_damaged(struct tx *tx, struct job *job, bool is_job_whole,
                                           target_ender *cut_short)
{
    if (!is_job_whole) {
        *job = (struct job){.id = job->id,
                            .caller = job->caller,
                            .status = job->status,
                            .created_at_ms = job->deadline_at_ms,
                            .deadline_at_ms = job->deadline_at_ms};
        job_save_state(tx, job);
    }
    struct target target = {.created_at_ms = job->created_at_ms,
                            .deadline_at_ms = job->deadline_at_ms,
                            .ref.name = "the job",
                            .last_fault = {"damaged", "its rows in the database are damaged"}};
    cut_short(tx->arena, &target);
    struct targets targets = {0};
    LIST_ADD(tx->arena, &targets, target);
    return targets;
}

/* `cut_short` ends the targets that are not done. NULL if all are. */
static void end_job(struct tx *tx, const char *id, target_ender *cut_short)
{
    struct job_view view = {0};
    bool is_loaded = job_load(tx, id, DOCUMENT_NONE, &view);
    struct targets targets = is_loaded ? targets_of_job(tx, id, cut_short) : (struct targets){0};
    if (cut_short && tx_forgive_damage(tx))
        targets = stand_in_for_damaged(tx, &view.job, is_loaded, cut_short);
    if (status_is_final(view.job.status) || targets.count == 0)
        return;
    const struct target *decisive = job_decisive_target(&targets);
    view.job.status = decisive->status;
    view.job.finished_at_ms = max_i64(tx->now_ms, view.job.created_at_ms);
    job_mark_ended(tx, &view.job, job_document(tx->arena, &view.job, &targets));
    targets_delete(tx, id);
    if (view.job.callback.style != CALLBACK_NONE)
        task_schedule(tx, id, TASK_DELIVERY, tx->now_ms);
    announce_ending(tx, &view.job, decisive);
}

void target_settle(struct tx *tx, struct target *target, int64_t due_at_ms)
{
    if (target->status == STATUS_QUEUED)
        target->status = STATUS_RUNNING;
    const char *endpoint_id = target->ref.sql_endpoint_id;
    const char *key = endpoint_id ? tenant_key(tx->arena, target->tenant, endpoint_id) : NULL;
    bool joins_queue = target->stage == STAGE_WAITING && due_at_ms <= tx->now_ms;
    target_save(tx, target, joins_queue ? key : NULL);
    if (target->status == STATUS_SUCCEEDED && target->attempts.count > 0)
        endpoint_mark_success(tx, key);
    if (target->stage == STAGE_DONE && targets_are_done(tx, target->job_id)) {
        end_job(tx, target->job_id, NULL);
        return;
    }
    job_mark_running(tx, target->job_id);
    if (joins_queue)
        refresh_request(tx, target->tenant, &target->ref);
    if (joins_queue || target->stage == STAGE_DONE)
        task_delete(tx, target_id(tx->arena, target));
    else
        task_schedule(tx, target_id(tx->arena, target), TASK_TARGET, due_at_ms);
}

void job_cancel(struct tx *tx, const char *id)
{
    end_job(tx, id, target_cancel);
}

void jobs_expire(struct tx *tx, void *unused)
{
    (void)unused;
    struct texts ids = jobs_overdue(tx, EXPIRED_AT_ONCE_MAX);
    EACH(id, &ids) {
        struct arena *outer = tx_begin_scratch(tx);
        end_job(tx, *id, target_time_out);
        tx_end_scratch(tx, outer);
    }
}
