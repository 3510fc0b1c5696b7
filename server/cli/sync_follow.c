#include "lakesync/cli/sync_follow.h"

#include <poll.h>

#include "lakesync/base/id.h"
#include "lakesync/base/time.h"
#include "lakesync/cli/remote.h"
#include "lakesync/cli/signals.h"
#include "lakesync/cli/sync_report.h"

enum {
    PAUSE_MS = 100,
    BACKOFF_MAX_MS = 5000,
    CALL_TIMEOUT_MS = 15000,
    VERDICT_GRACE_MS = 15000, /* For the service to end a job whose time is up. */
    CANCEL_TIMEOUT_MS = 5000,
};

struct poll_state {
    struct follower *follower;
    const struct sync_options *options;
    const char *idempotency_key;
    char job_id[40]; /* Empty until the service has accepted the job. */
    int64_t give_up_at_ms;
    int64_t pause_ms;
    struct arena *arena; /* Of the latest call. */
};

static struct call next_call(const struct poll_state *poll_state)
{
    struct arena *arena = poll_state->arena;
    const struct follower *follower = poll_state->follower;
    struct call call = {.method = "POST", .timeout_ms = CALL_TIMEOUT_MS};
    if (!*poll_state->job_id) {
        call.url = text_format(arena, "%s/%s", follower->base_url, poll_state->options->command);
        call_set_body(arena, &call, "application/json", poll_state->options->body);
        call_add_header(arena, &call, "Idempotency-Key", poll_state->idempotency_key);
    } else if (follower->was_interrupted) {
        call.url = text_format(arena, "%s/jobs/%s/cancel", follower->base_url, poll_state->job_id);
        call.timeout_ms = CANCEL_TIMEOUT_MS;
    } else {
        call.method = "GET";
        call.url = text_format(arena, "%s/jobs/%s?wait=1", follower->base_url, poll_state->job_id);
    }
    remote_add_key(arena, &call, follower->api_key);
    return call;
}

/* Makes one call, and sets the pause before the next. */
static bool ask(struct poll_state *poll_state, struct sync_answer *out, struct error *err)
{
    arena_free(poll_state->arena);
    poll_state->arena = arena_new();
    struct call call = next_call(poll_state);
    struct reply reply = {0};
    if (!transport_send(&poll_state->follower->transport, poll_state->arena, &call, &reply, err) ||
        !sync_answer_read(poll_state->arena, &reply, text_or(poll_state->job_id, NULL), out, err)) {
        poll_state->pause_ms =
            max_i64(reply.retry_after_ms, min_i64(2 * poll_state->pause_ms, BACKOFF_MAX_MS));
        return false;
    }
    if (!*poll_state->job_id) {
        text_store(poll_state->job_id, sizeof poll_state->job_id, out->id);
        poll_state->give_up_at_ms =
            monotonic_ms() + poll_state->options->timeout_ms + VERDICT_GRACE_MS;
    }
    poll_state->pause_ms = PAUSE_MS;
    return true;
}

/* Waits until the next call is due or a signal comes. False if there is to be no next call. */
static bool await_next_call(struct poll_state *poll_state)
{
    struct follower *follower = poll_state->follower;
    int64_t left_ms = poll_state->give_up_at_ms - monotonic_ms();
    struct pollfd stop = {.fd = follower->stop_fd, .events = POLLIN};
    if (poll(&stop, 1, (int)clamp_i64(left_ms, 0, poll_state->pause_ms)) <= 0)
        return left_ms > 0;
    signals_take(follower->stop_fd);
    follower->was_interrupted = true;
    poll_state->give_up_at_ms = monotonic_ms() + CANCEL_TIMEOUT_MS;
    poll_state->pause_ms = PAUSE_MS;
    sync_progress_show(&follower->progress, "canceling");
    return *poll_state->job_id != '\0';
}

static bool give_up(const struct poll_state *poll_state, const char *state, struct error *err)
{
    error_format(err, ERROR_TIMEOUT, "%s; last seen: %s",
                 poll_state->follower->was_interrupted ? "interrupted, but nothing was canceled"
                                                       : "no verdict by the deadline",
                 state);
    err->hint = "Freshness is unknown, and the service may still be running the job.";
    return false;
}

static bool poll_until_ended(struct poll_state *poll_state, struct sync_answer *out,
                             struct error *err)
{
    const char *state = NULL;
    do {
        bool answered = ask(poll_state, out, err);
        if (answered ? status_is_final(out->status) : err->fault != FAULT_PASSING)
            return answered;
        state = answered ? sync_report_progress(poll_state->arena, out->document) : err->message;
        sync_progress_show(&poll_state->follower->progress,
                           answered ? state
                                    : text_format(poll_state->arena, "trying again: %s", state));
    } while (await_next_call(poll_state));
    return give_up(poll_state, state, err);
}

static void release_arena(void *arena)
{
    arena_free(arena);
}

bool sync_follow(struct follower *follower, struct arena *arena, const struct sync_options *options,
                 struct sync_answer *out, struct error *err)
{
    follower->progress.began_at_ms = monotonic_ms();
    struct poll_state poll_state = {
        .follower = follower,
        .options = options,
        .idempotency_key = id_new_secret(arena, &system_entropy),
        .give_up_at_ms = monotonic_ms() + options->timeout_ms,
        .pause_ms = PAUSE_MS,
    };
    bool ended = poll_until_ended(&poll_state, out, err);
    sync_progress_clear(&follower->progress);
    arena_defer(arena, release_arena, poll_state.arena);
    if (!ended && *poll_state.job_id)
        error_prefix(err, "job %s", poll_state.job_id);
    return ended;
}
