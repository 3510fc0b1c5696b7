/* The doctor's check of where alerts go. It sends nothing unless --test-alert was given. */
#include "lakesync/alerts/message.h"
#include "lakesync/alerts/outbox.h"
#include "lakesync/base/client.h"
#include "lakesync/cli/doctor.h"

bool doctor_wants_alerts(const struct doctor *doctor)
{
    return doctor->wants_test_alert || doctor->settings->engine.alerts.destinations.count > 0;
}

/* Gives what went wrong, or NULL. The answer's body is left out, since it may repeat the URL. */
static const char *send_test(const struct doctor *doctor, const struct transport *transport,
                             const struct destination *destination)
{
    struct arena *arena = doctor->arena;
    const struct engine_settings *settings = &doctor->settings->engine;
    int64_t now_ms = clock_now_ms(&system_clock);
    struct message message = {
        .at_ms = now_ms, .public_url = settings->alerts.public_url, .is_test = true};
    struct pending_message pending = {id_new(arena, now_ms, &system_entropy),
                                      message_render(arena, &message, destination->format)};
    struct call call = outbox_call(arena, destination, &settings->callbacks.keys, &pending, now_ms);
    struct reply reply;
    struct error err;
    if (!transport_send(transport, arena, &call, &reply, &err))
        return text_format(arena, "%s: %s", destination->label, err.message);
    return reply_is_success(&reply)
               ? NULL
               : text_format(arena, "%s answered HTTP %d", destination->label, reply.status);
}

static struct texts send_tests(const struct doctor *doctor)
{
    struct client *client = client_new(doctor->settings->ca_file);
    struct transport transport = client_transport(client);
    struct texts failures = {0};
    EACH(destination, &doctor->settings->engine.alerts.destinations) {
        const char *failure = send_test(doctor, &transport, destination);
        if (failure)
            LIST_ADD(doctor->arena, &failures, failure);
    }
    client_free(client);
    return failures;
}

struct diagnosis doctor_check_alerts(struct doctor *doctor)
{
    struct arena *arena = doctor->arena;
    struct texts labels = {0};
    EACH(destination, &doctor->settings->engine.alerts.destinations)
        LIST_ADD(arena, &labels, destination->label);
    const char *all = texts_join(arena, &labels, ", ");
    if (labels.count == 0)
        return (struct diagnosis){MARK_FAILED, "there is nowhere to send a test message",
                                  "Set LAKESYNC_NOTIFY."};
    if (!doctor->wants_test_alert)
        return (struct diagnosis){MARK_OK, text_format(arena, "serve would send them to %s", all),
                                  .note = "To send each a test message, add --test-alert."};
    struct texts failures = send_tests(doctor);
    if (failures.count > 0)
        return (struct diagnosis){MARK_FAILED, texts_join(arena, &failures, "; "),
                                  "Copy the whole URL into LAKESYNC_NOTIFY again, and check that "
                                  "its workflow or webhook is still turned on."};
    return (struct diagnosis){MARK_OK, text_format(arena, "a test message was taken by %s", all),
                              .note = "See that it appears: Teams answers before it posts."};
}
