#include "lakesync/alerts/message.h"

#include <string.h>

#include "lakesync/base/encoding.h"

/* Teams takes about 28 KB, after the flow has added to the card. Slack takes 50 blocks, of which a
 * cause needs up to 6. */
static const struct {
    const char *(*body)(struct arena *arena, const struct message *message, size_t shown);
    size_t shown_max;
    size_t size_max;
} formats[] = {
    [FORMAT_TEAMS] = {teams_body, 10, 18000},
    [FORMAT_SLACK] = {slack_body, 7, 18000},
    [FORMAT_WEBHOOK] = {webhook_body, MESSAGE_ENDPOINTS_MAX, 512 * KIB},
};

struct message_endpoint message_endpoint_of(struct arena *arena, const struct endpoint *endpoint,
                                            const struct table_histories *failing)
{
    const struct health *health = &endpoint->health;
    const struct problem *credential = health_credential_problem(health);
    struct message_endpoint shown = {
        .ref = endpoint->ref,
        .tenant = endpoint->tenant,
        .state = health->state,
        .since_ms = health->since_ms,
        .error = credential ? *credential : endpoint_error(arena, endpoint, failing),
        .table_count = endpoint->failing_tables,
    };
    EACH(history, failing) {
        const struct table_failure *failure = table_history_failure(history);
        if (failure && (!history->is_ignored || health->state == HEALTH_HEALTHY))
            LIST_ADD(arena, &shown.tables, (struct message_table){history->name, failure->error});
    }
    shown.table_count = max_i64(shown.table_count, (int64_t)shown.tables.count);
    return shown;
}

int64_t message_total(const struct message *message)
{
    int64_t total = 0;
    for (enum health_state state = 0; state < HEALTH_COUNT; state++)
        total += message->counts[state];
    return total;
}

const char *message_link(struct arena *arena, const struct message *message,
                         const struct message_endpoint *endpoint)
{
    const char *id = url_encode(arena, text_or(endpoint->ref.sql_endpoint_id, ""));
    if (message->public_url)
        return text_format(arena, "%s/ui#endpoint=%s", message->public_url, id);
    return text_format(arena, "https://app.fabric.microsoft.com/groups/%s/lakewarehouses/%s",
                       url_encode(arena, text_or(endpoint->ref.workspace_id, "")), id);
}

const char *message_render(struct arena *arena, const struct message *message,
                           enum alert_format format)
{
    for (size_t shown = formats[format].shown_max;; shown = shown * 3 / 4) {
        const char *body = formats[format].body(arena, message, shown);
        if (strlen(body) <= formats[format].size_max || shown == 0)
            return body;
    }
}
