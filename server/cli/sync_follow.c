#include "lakesync/cli/sync_follow.h"

#include <poll.h>

#include "lakesync/base/id.h"
#include "lakesync/base/time.h"
#include "lakesync/cli/signals.h"
#include "lakesync/cli/sync_report.h"

enum {
    PAUSE_MS = 100,
    BACKOFF_MAX_MS = 5000,
    CALL_TIMEOUT_MS = 15000,
    VERDICT_GRACE_MS = 15000, /* For the service to end a job whose time is up. */
    CANCEL_PATIENCE_MS = 5000,
};

struct pursuit {
    struct follower *follower;
    const struct sync_order *order;
    const char *idempotency_key;
    char job_id[40]; /* Empty until the service has accepted the job. */
    int64_t give_up_at_ms;
    int64_t pause_ms;
    struct arena *arena; /* Of the latest call. */
};

static struct call next_call(const struct pursuit *pursuit)
{
    struct arena *arena = pursuit->arena;
    const struct follower *follower = pursuit->follower;
    struct call call = {.method = "POST", .timeout_ms = CALL_TIMEOUT_MS};
    if (!*pursuit->job_id) {
        call.url = text_format(arena, "%s/sync", follower->base_url);
        call_set_body(arena, &call, "application/json", pursuit->order->body);
        call_add_header(arena, &call, "Idempotency-Key", pursuit->idempotency_key);
    } else if (follower->was_interrupted) {
        call.url = text_format(arena, "%s/jobs/%s/cancel", follower->base_url, pursuit->job_id);
        call.timeout_ms = CANCEL_PATIENCE_MS;
    } else {
        call.method = "GET";
        call.url = text_format(arena, "%s/jobs/%s?wait=1", follower->base_url, pursuit->job_id);
    }
    if (follower->api_key)
        call_add_header(arena, &call, "Authorization",
                        text_format(arena, "Bearer %s", follower->api_key));
    return call;
}

/* Makes one call, and sets the pause before the next. */
static bool ask(struct pursuit *pursuit, struct sync_answer *out, struct error *err)
{
    arena_free(pursuit->arena);
    pursuit->arena = arena_new();
    struct call call = next_call(pursuit);
    struct reply reply = {0};
    if (!transport_send(&pursuit->follower->transport, pursuit->arena, &call, &reply, err) ||
        !sync_answer_read(pursuit->arena, &reply, text_or(pursuit->job_id, NULL), out, err)) {
        pursuit->pause_ms =
            max_i64(reply.retry_after_ms, min_i64(2 * pursuit->pause_ms, BACKOFF_MAX_MS));
        return false;
    }
    if (!*pursuit->job_id) {
        text_store(pursuit->job_id, sizeof pursuit->job_id, out->id);
        pursuit->give_up_at_ms = monotonic_ms() + pursuit->order->timeout_ms + VERDICT_GRACE_MS;
    }
    pursuit->pause_ms = PAUSE_MS;
    return true;
}

/* Waits until the next call is due or a signal comes. False if there is to be no next call. */
static bool await_next_call(struct pursuit *pursuit)
{
    struct follower *follower = pursuit->follower;
    int64_t left_ms = pursuit->give_up_at_ms - monotonic_ms();
    struct pollfd stop = {.fd = follower->stop_fd, .events = POLLIN};
    if (poll(&stop, 1, (int)clamp_i64(left_ms, 0, pursuit->pause_ms)) <= 0)
        return left_ms > 0;
    signals_take(follower->stop_fd);
    follower->was_interrupted = true;
    pursuit->give_up_at_ms = monotonic_ms() + CANCEL_PATIENCE_MS;
    pursuit->pause_ms = PAUSE_MS;
    sync_progress_show(&follower->progress, "canceling");
    return *pursuit->job_id != '\0';
}

static bool give_up(const struct pursuit *pursuit, const char *state, struct error *err)
{
    error_format(err, ERROR_TIMEOUT, "%s; last seen: %s",
                 pursuit->follower->was_interrupted ? "interrupted, but nothing was canceled"
                                                    : "no verdict by the deadline",
                 state);
    err->hint = "Freshness is unknown, and the service may still be running the job.";
    return false;
}

static bool pursue(struct pursuit *pursuit, struct sync_answer *out, struct error *err)
{
    const char *state = NULL;
    do {
        bool answered = ask(pursuit, out, err);
        if (answered ? status_is_final(out->status) : err->fault != FAULT_PASSING)
            return answered;
        state = answered ? sync_report_progress(pursuit->arena, out->document) : err->message;
        sync_progress_show(&pursuit->follower->progress,
                           answered ? state
                                    : text_format(pursuit->arena, "trying again: %s", state));
    } while (await_next_call(pursuit));
    return give_up(pursuit, state, err);
}

static void release_arena(void *arena)
{
    arena_free(arena);
}

bool sync_follow(struct follower *follower, struct arena *arena, const struct sync_order *order,
                 struct sync_answer *out, struct error *err)
{
    follower->progress.began_at_ms = monotonic_ms();
    struct pursuit pursuit = {
        .follower = follower,
        .order = order,
        .idempotency_key = id_new_secret(arena, &system_entropy),
        .give_up_at_ms = monotonic_ms() + order->timeout_ms,
        .pause_ms = PAUSE_MS,
    };
    bool ended = pursue(&pursuit, out, err);
    sync_progress_clear(&follower->progress);
    arena_defer(arena, release_arena, pursuit.arena);
    if (!ended && *pursuit.job_id)
        error_prefix(err, "job %s", pursuit.job_id);
    return ended;
}
