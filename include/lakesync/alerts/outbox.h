/* A destination's messages, which go out one at a time so that they arrive in order. */
#pragma once
#include "lakesync/alerts/alert.h"
#include "lakesync/alerts/destination.h"
#include "lakesync/jobs/callback.h"
#include "lakesync/refresh/fault.h"

/* A message is stored before it is sent, and every attempt sends the same. */
struct pending_message {
    const char *id;
    const char *body; /* NULL if there is no message. */
    int64_t made_at_ms;
    int64_t attempts;
};

struct outbox {
    struct alerts alerts;
    struct pending_message pending;
    int64_t not_before_ms; /* Of the next attempt or message. */
};

extern const struct shape outbox_shape;

/* One attempt. A webhook's is signed with `keys`, as a callback is. */
struct call outbox_call(struct arena *arena, const struct destination *destination,
                        const struct signing_keys *keys, const struct pending_message *pending,
                        int64_t now_ms);

/* Counts an attempt that brought `reply`, whose status is 0 if there was none. Retries are those of
 * a callback, within the format's rate limit. */
enum callback_status outbox_after_attempt(struct outbox *outbox, enum alert_format format,
                                          const struct reply *reply, struct moment moment);

/* When to make the next attempt, or to compare again. */
int64_t outbox_next_at_ms(const struct outbox *outbox, int64_t wait_ms, int64_t now_ms);
