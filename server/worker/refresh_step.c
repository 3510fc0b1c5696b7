#include "lakesync/worker/refresh_step.h"

#include "lakesync/base/log.h"
#include "lakesync/store/health.h"
#include "lakesync/store/histories.h"
#include "lakesync/store/refreshes.h"
#include "lakesync/store/results.h"
#include "lakesync/store/targets.h"

enum { FAILED_TABLES_LOGGED_MAX = 20, DOUBTFUL_POLLS_MAX = 2 };

/* All that the end of a refresh stores, worked out before the write. */
struct refresh_end {
    const struct refresh_step *self;
    bool may_have_run;
    struct endpoint endpoint;
    struct table_histories histories;
    struct history_changes changes;
    struct refresh_result result;
    struct result_row row;
};

const struct refresh_route *route_of(enum refresh_api api)
{
    return api == API_LEGACY ? &legacy_route : &official_route;
}

static void read_endpoint(struct tx *tx, void *context)
{
    struct refresh_end *end = context;
    const struct step *step = end->self->step;
    end->endpoint = step_load_endpoint(step, tx, step->task->id);
    if (!end->self->failed)
        end->histories = histories_load(tx, step->task->id);
}

static void load_endpoint(struct tx *tx, void *context)
{
    tx_read_ahead(tx, read_endpoint, context);
    read_endpoint(tx, context);
}

static void work_out_end(struct refresh_end *end, struct moment moment)
{
    const struct refresh_step *self = end->self;
    const struct refresh *refresh = &self->refresh;
    struct arena *arena = self->step->arena;
    const struct report *report = self->failed ? NULL : &self->progress.report;
    struct refresh_result *result = &end->result;
    *result = (struct refresh_result){.scope = refresh->scope, .attempt = refresh_attempt(refresh)};
    result->attempt.finished_at_ms = moment.now_ms;
    if (end->may_have_run)
        result->number =
            endpoint_add_refresh(arena, &end->endpoint, refresh, report, moment.now_ms);
    if (report) {
        result->report = *report;
        end->changes = endpoint_take_report(arena, &end->endpoint, &end->histories, &refresh->scope,
                                            report, moment.now_ms);
    } else {
        result->attempt.fault = problem_from_fault(arena, &self->fault);
        result->fault = self->fault.fault;
        result->error = problem_from_error(arena, &self->fault);
    }
    end->row = result_pack(arena, self->step->task->id, moment.random, result);
}

static void save_end(struct tx *tx, void *context)
{
    const struct refresh_end *end = context;
    const struct refresh_step *self = end->self;
    if (end->may_have_run)
        endpoint_save(tx, &end->endpoint);
    histories_update(tx, &end->endpoint, &end->changes);
    /* A target may try a table again, or ignore it, so health waits for its end if there is one. */
    if (end->changes.count > 0 && !targets_are_served_at(tx, self->step->task->id))
        health_record(tx, self->step->task->id, &(struct health_event){0});
    result_publish(tx, &end->row);
    targets_resume_reading(tx, self->step->task->id);

    struct refresh next = refresh_queued(self->refresh.tenant, &self->refresh.ref, tx->now_ms);
    int64_t due_at_ms = tx->now_ms;
    if (self->failed && fault_is_temporary(&self->fault)) {
        next.retries = self->refresh.retries;
        next.last_fault = end->result.attempt.fault;
        due_at_ms = fault_retry_at_ms(&self->fault, &next.retries, step_moment(self->step));
    }
    refresh_hand_over(tx, &next, due_at_ms);
}

static bool end_refresh(const struct refresh_step *self)
{
    struct refresh_end end = {
        self, !self->failed ||
                  fault_may_hide_report(&self->fault, self->refresh.stage == REFRESH_POLLING)};
    if (end.may_have_run && !step_read(self->step, load_endpoint, &end))
        return false;
    work_out_end(&end, step_moment(self->step));
    return step_write(self->step, DURABLE, save_end, &end);
}

static int64_t next_poll_at_ms(struct refresh_step *self, struct moment moment)
{
    struct refresh *refresh = &self->refresh;
    if (self->failed && self->fault.fault == FAULT_PACED) {
        /* An optional poll yields, but only until the poll that Fabric suggested is due. */
        int64_t suggested_at_ms = refresh_suggested_poll_at_ms(refresh);
        return suggested_at_ms > moment.now_ms ? min_i64(suggested_at_ms, self->fault.retry_at_ms)
                                               : self->fault.retry_at_ms;
    }
    if (self->failed) {
        refresh->last_fault = problem_from_fault(self->step->arena, &self->fault);
        return fault_retry_at_ms(&self->fault, &refresh->poll_retries, moment);
    }
    refresh->poll_retries = 0;
    refresh->polled_at_ms = moment.now_ms;
    if (self->progress.odd_state)
        refresh->last_fault = (struct problem){
            "unknown_state",
            text_format(self->step->arena, "Fabric gives the state as \"%s\"",
                        text_clip(self->step->arena, self->progress.odd_state, 60))};
    if (refresh->operation.has_succeeded)
        return moment.now_ms;
    return moment.now_ms + pacing_poll_wait_ms(self->step->engine->settings->poll,
                                               refresh->forecast,
                                               moment.now_ms - refresh->sent_at_ms,
                                               refresh->operation.retry_after_ms);
}

static void keep_polling(struct tx *tx, void *context)
{
    struct refresh_step *self = context;
    struct refresh *refresh = &self->refresh;
    if (refresh->stage == REFRESH_STARTING) {
        struct endpoint endpoint = endpoint_load(tx, self->step->task->id);
        refresh->forecast = pacing_forecast(&endpoint.runs, refresh->scope.all);
        refresh->stage = REFRESH_POLLING;
    }
    refresh_schedule(tx, refresh, next_poll_at_ms(self, step_moment(self->step)));
}

static bool is_still_running(const struct refresh_step *self)
{
    if (!self->failed)
        return !self->progress.is_done;
    if (self->refresh.stage != REFRESH_POLLING || self->progress.has_ended)
        return false;
    /* A poll that failed says nothing of the refresh, so ask again before sending another. */
    if (self->fault.fault == FAULT_DOUBTFUL)
        return self->refresh.poll_retries < DOUBTFUL_POLLS_MAX;
    return fault_is_temporary(&self->fault) && self->fault.fault != FAULT_LOST;
}

static void log_report(const struct refresh_step *self)
{
    const struct refresh *refresh = &self->refresh;
    const char *item = endpoint_label(self->step->arena, &refresh->ref);
    LOG(LOG_INFO, "refresh finished", "item", item, "job_id", refresh->job_id, "request_id",
        refresh->request_id, "sql_endpoint_id", refresh->ref.sql_endpoint_id, "operation_id",
        refresh->operation.id);
    int logged = 0;
    EACH(row, &self->progress.report)
        if (row->state == ROW_FAILURE && logged++ < FAILED_TABLES_LOGGED_MAX)
            LOG(LOG_WARN, "table failed to sync", "item", item, "job_id", refresh->job_id,
                "request_id", refresh->request_id, "table", row->name, "code", row->error.code,
                "error", row->error.message);
}

static void count_refresh(const struct refresh_step *self)
{
    struct metrics *metrics = self->step->engine->metrics;
    metrics_count(metrics, METRIC_REFRESHES, self->failed ? "fault" : "reported", NULL);
    if (self->failed)
        return;
    int64_t duration_ms = step_moment(self->step).now_ms - self->refresh.sent_at_ms;
    metrics_observe(metrics, METRIC_REFRESH_DURATION, seconds_of(max_i64(0, duration_ms)));
    metrics_observe(metrics, METRIC_REFRESH_CALLERS, (double)self->refresh.target_count);
}

void refresh_step_save(struct refresh_step *self)
{
    struct refresh *refresh = &self->refresh;
    if (is_still_running(self) && refresh_is_overdue(refresh, step_moment(self->step).now_ms)) {
        self->failed = true;
        error_format(&self->fault, ERROR_REFRESH_FAILED,
                     "the refresh did not end within its timeout, and was given up");
        self->fault.fault = FAULT_LOST;
    }
    if (!refresh->request_id)
        refresh->request_id = text_or(self->progress.request_id,
                                      self->failed ? text_or(self->fault.request_id, NULL) : NULL);
    if (self->failed)
        step_log_fault("refresh met a fault", refresh->job_id, &self->fault);
    else if (self->progress.is_done)
        log_report(self);
    if (is_still_running(self))
        step_write(self->step, LAZY, keep_polling, self);
    else if (end_refresh(self))
        count_refresh(self);
}
