#include "lakesync/base/transport.h"

#include <string.h>

#include "lakesync/base/text.h"

const char *headers_get(const struct headers *headers, const char *name)
{
    EACH(header, headers)
        if (text_equal_nocase(header->name, name))
            return header->value;
    return NULL;
}

bool transport_send(const struct transport *transport, struct arena *arena, const struct call *call,
                    struct reply *out_reply, struct error *err)
{
    *out_reply = (struct reply){.body = ""};
    return transport->send(transport->self, arena, call, out_reply, err);
}

void call_add_header(struct arena *arena, struct call *call, const char *name, const char *value)
{
    LIST_ADD(arena, &call->headers, (struct header){name, value});
}

void call_set_body(struct arena *arena, struct call *call, const char *content_type,
                   const char *text)
{
    call_add_header(arena, call, "Content-Type", content_type);
    call->body = text;
    call->body_size = strlen(text);
}

bool reply_is_success(const struct reply *reply)
{
    return reply->status >= 200 && reply->status < 300;
}
