/* A message for a program, shaped as Standard Webhooks suggests. */
#include "lakesync/alerts/message.h"

static const struct field table_fields[] = {
    FIELD("name", struct message_table, name),
    {"error", FIELD_OBJECT, offsetof(struct message_table, error), &remark_shape},
};
static const struct shape table_shape = SHAPE(struct message_table, table_fields);

static const struct field fields[] = {
    {"ref", FIELD_INLINE, offsetof(struct message_endpoint, ref), &endpoint_ref_shape},
    FIELD("tenant_id", struct message_endpoint, tenant),
    {"health", FIELD_ENUM, offsetof(struct message_endpoint, state), .names = health_names},
    {"health_since", FIELD_TIME, offsetof(struct message_endpoint, since_ms)},
    {"error", FIELD_OBJECT, offsetof(struct message_endpoint, error), &problem_shape},
    FIELD("flapping", struct message_endpoint, is_flapping),
    {"tables", FIELD_LIST, offsetof(struct message_endpoint, tables), &table_shape},
    FIELD("table_count", struct message_endpoint, table_count),
};
static const struct shape shown_shape = SHAPE(struct message_endpoint, fields);

const char *webhook_body(struct arena *arena, const struct message *message, size_t shown)
{
    struct buffer out = {.arena = arena};
    shown = shown < message->count ? shown : message->count;
    json_write_raw(&out, "{\"type\":");
    json_write_text(&out, message->is_test ? "test" : "health.changed");
    json_write_name(&out, "timestamp");
    json_write_time(&out, message->at_ms);
    json_write_raw(&out, "\"data\":{\"endpoints\":[");
    for (size_t i = 0; i < shown; i++) {
        json_write_raw(&out, "{");
        record_show_members(&out, &shown_shape, &message->items[i]);
        json_write_name(&out, "link");
        json_write_text(&out, message_link(arena, message, &message->items[i]));
        buffer_add_text(&out, "}");
    }
    buffer_add_text(&out, "],\"endpoints_omitted\":");
    json_write_integer(&out, message_total(message) - (int64_t)shown);
    buffer_add_text(&out, "}}");
    return out.data;
}
