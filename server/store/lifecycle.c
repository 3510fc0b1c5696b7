#include "lakesync/store/lifecycle.h"

#include <string.h>

#include "lakesync/store/damage.h"
#include "lakesync/store/health.h"
#include "lakesync/store/job_search.h"
#include "lakesync/store/jobs.h"
#include "lakesync/store/query.h"
#include "lakesync/store/refreshes.h"
#include "lakesync/store/results.h"

/* A target that has put off reading OneLake is woken. This is for a refresh that is never ended. */
#define PUT_OFF_MAX_MS MINUTE_MS

/* One write ends overdue jobs until it reaches either: a count, or the size of their rows. */
enum { EXPIRED_AT_ONCE_MAX = 100, EXPIRED_SIZE_MAX = 512 * KIB };

static bool find_key_holder(struct tx *tx, const struct job *job, struct job_view *out)
{
    const char *id =
        job->idempotency_key ? job_find_by_key(tx, job->caller, job->idempotency_key) : NULL;
    if (!id || !job_load(tx, id, DOCUMENT_NONE, out))
        return false;
    if (out->job.request_digest && job_holds_its_key(&out->job, tx->now_ms))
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
        job_index_spec(tx, job->id, &target->spec);
        struct target_row row =
            target_pack(tx->arena, target, target_next(target, tx->now_ms), tx->now_ms);
        target_save(tx, &row);
        task_schedule(tx, row.id, TASK_TARGET, row.due_at_ms);
        tx_end_scratch(tx, outer);
    }
    return true;
}

struct job_end job_end_render(struct arena *arena, struct job job, const struct targets *targets,
                              int64_t now_ms)
{
    const struct target *decisive = job_decisive_target(targets);
    const struct attempts *attempts = &decisive->attempts;
    job.status = decisive->status;
    job.finished_at_ms = max_i64(now_ms, job.created_at_ms);
    struct arena *scratch = arena_new();
    const char *document =
        job_document_cut(scratch, job_document(scratch, &job, targets), JOB_SIZE_MAX);
    struct job_end end = {job, job_pack_documents(arena, document)};
    arena_free(scratch);
    end.ending = (struct ending){
        job.id,
        job.caller,
        job.status,
        job.finished_at_ms - job.created_at_ms,
        decisive->error,
        attempts->count > 0 ? attempts->items[attempts->count - 1].request_id : NULL};
    return end;
}

/* The listener hears of it after the commit, when a scratch arena may be gone. */
static struct ending copy_ending(struct arena *arena, struct ending ending)
{
    ending.job_id = text_copy(arena, ending.job_id);
    ending.caller = text_copy(arena, ending.caller);
    ending.error = (struct problem){text_copy(arena, ending.error.code),
                                    text_copy(arena, ending.error.message)};
    ending.request_id = text_copy(arena, ending.request_id);
    return ending;
}

void job_end_save(struct tx *tx, const struct job_end *end)
{
    job_mark_ended(tx, &end->job, end->documents);
    targets_delete(tx, end->job.id);
    if (end->job.callback.style != CALLBACK_NONE)
        task_schedule(tx, end->job.id, TASK_DELIVERY, tx->now_ms);
    LIST_ADD(tx->caller_arena, &tx->endings, copy_ending(tx->caller_arena, end->ending));
}

/* The others told of their endpoints when they ended, and may be out of date by now. */
static bool was_cut_short(const struct target *target)
{
    return target->status == STATUS_CANCELED ||
           text_equal(target->error.code, error_code_name(ERROR_TIMEOUT)) ||
           text_equal(target->error.code, error_code_name(ERROR_STORE_DAMAGED));
}

static void read_health(struct tx *tx, void *targets)
{
    EACH(target, (const struct targets *)targets)
        if (was_cut_short(target))
            health_read_for_target(tx, target);
}

/* `cut_short` ends the targets that are not done. */
static void end_job(struct tx *tx, const char *id, target_ender *cut_short)
{
    struct job_view view;
    if (!job_load(tx, id, DOCUMENT_NONE, &view) || status_is_final(view.job.status))
        return;
    struct targets targets = targets_of_job(tx, id, cut_short);
    /* A target may be gone, so those that are left cannot make a damaged job succeed. */
    if (targets.count == 0 || (cut_short == target_end_damaged &&
                               job_decisive_target(&targets)->status == STATUS_SUCCEEDED))
        LIST_ADD(tx->arena, &targets, target_stand_in(tx, id));
    tx_read_ahead(tx, read_health, &targets);
    EACH(target, &targets)
        if (was_cut_short(target))
            health_record_target(tx, target, tx->now_ms);
    struct job_end end = job_end_render(tx->arena, view.job, &targets, tx->now_ms);
    job_end_save(tx, &end);
    results_pass_turns(tx);
}

void target_settle(struct tx *tx, const struct target_row *row)
{
    const struct target *target = row->target;
    target_save(tx, row);
    job_mark_running(tx, target->job_id);
    if (row->need) {
        refresh_request(tx, target->tenant, &target->ref, target->spec.yields);
        targets_resume_reading(tx, row->queue);
    }
    bool is_put_off = row->may_read_later && target_put_off_reading(tx, row);
    if (row->need || (target->stage == STAGE_DONE && !targets_are_done(tx, target->job_id)))
        task_delete(tx, row->id);
    else
        task_schedule(tx, row->id, TASK_TARGET,
                      is_put_off ? tx->now_ms + PUT_OFF_MAX_MS : row->due_at_ms);
}

void job_cancel(struct tx *tx, const char *id)
{
    end_job(tx, id, target_cancel);
}

void job_mend(struct tx *tx, const char *id)
{
    struct job_view view;
    if (!job_load(tx, id, DOCUMENT_WHOLE, &view))
        return;
    job_save_state(tx, &view.job);
    if (!view.job.request) /* If the job's kind was lost, a check could be retried as a sync. */
        SEND(tx, "UPDATE jobs SET request = NULL WHERE id = $1", sql_text(id));
    if (!status_is_final(view.job.status))
        end_job(tx, id, target_end_damaged);
    else if (job_document_brief(tx->arena, view.document))
        job_replace_end(tx, &view.job, view.document);
    else
        job_replace_end(tx, &view.job, document_stand_in(tx, &view.job));
}

void jobs_expire(struct tx *tx, void *unused)
{
    (void)unused;
    struct texts ids = jobs_overdue(tx, EXPIRED_AT_ONCE_MAX);
    int64_t size = 0;
    for (size_t i = 0; i < ids.count && size < EXPIRED_SIZE_MAX; i++) {
        struct arena *outer = tx_begin_scratch(tx);
        size += targets_size(tx, ids.items[i]);
        end_job(tx, ids.items[i], target_time_out);
        tx_end_scratch(tx, outer);
    }
}
