#include "lakesync/alerts/outbox.h"

#include "lakesync/base/time.h"

#define COMPARE_EVERY_MAX_MS (5 * SECOND_MS)
#define PAUSE_AFTER_GIVING_UP_MS HOUR_MS

/* Teams takes 25 cards in 300 s, and Slack a message a second. */
static const int64_t gaps_ms[] = {
    [FORMAT_TEAMS] = 15 * SECOND_MS, [FORMAT_SLACK] = SECOND_MS, [FORMAT_WEBHOOK] = 0};

static const struct field fields[] = {
    {"alerts", FIELD_INLINE, offsetof(struct outbox, alerts), &alerts_shape},
    FIELD("message_id", struct outbox, pending.id),
    FIELD("body", struct outbox, pending.body),
    FIELD("made_at", struct outbox, pending.made_at_ms),
    FIELD("attempts", struct outbox, pending.attempts),
    FIELD("not_before", struct outbox, not_before_ms),
};
const struct shape outbox_shape = SHAPE(struct outbox, fields);

struct call outbox_call(struct arena *arena, const struct destination *destination,
                        const struct signing_keys *keys, const struct pending_message *pending,
                        int64_t now_ms)
{
    struct call call = callback_post(arena, destination->url, pending->body);
    if (destination->format == FORMAT_WEBHOOK)
        callback_sign(arena, keys, pending->id, now_ms, &call);
    return call;
}

enum callback_status outbox_after_attempt(struct outbox *outbox, enum alert_format format,
                                          const struct reply *reply, struct moment moment)
{
    struct callback callback = {.attempts = outbox->pending.attempts++};
    int64_t retry_at_ms = callback_after_attempt(&callback, reply, outbox->pending.made_at_ms,
                                                 moment.now_ms, moment.random);
    outbox->not_before_ms = moment.now_ms + gaps_ms[format];
    if (callback.status == CALLBACK_PENDING)
        outbox->not_before_ms = max_i64(outbox->not_before_ms, retry_at_ms);
    else
        outbox->pending = (struct pending_message){0};
    if (callback.status == CALLBACK_ABANDONED) {
        outbox->not_before_ms = moment.now_ms + PAUSE_AFTER_GIVING_UP_MS;
        alerts_start_over(&outbox->alerts);
    }
    return callback.status;
}

int64_t outbox_next_at_ms(const struct outbox *outbox, int64_t wait_ms, int64_t now_ms)
{
    int64_t idle_ms = outbox->pending.body ? 0 : min_i64(wait_ms / 4, COMPARE_EVERY_MAX_MS);
    return max_i64(now_ms + idle_ms, outbox->not_before_ms);
}
