#include "lakesync/cli/sync_local.h"

#include <string.h>

#include "lakesync/http/callers.h"

static const struct caller user = {
    .name = SYNC_LOCAL_CALLER, .permissions = ~0U, .any_workspace = true, .any_tenant = true};

static bool send_call(void *self, struct arena *arena, const struct call *call,
                      struct reply *out_reply, struct error *err)
{
    (void)err;
    struct http_request request = {
        .arena = arena,
        .app = self,
        .method = call->method,
        .path = arena_copy(arena, call->url, strcspn(call->url, "?")),
        .headers = call->headers,
        .body = text_or(call->body, ""),
        .body_size = call->body_size,
        .base_url = "",
        .caller = &user,
        .may_block = true,
        .may_be_large = true,
    };
    struct http_response response = {0};
    const struct route *route = router_find(&app_routes, &request, &response);
    if (route)
        route->handle(&request, &response);
    *out_reply = (struct reply){response.status, response.headers, text_or(response.body, ""),
                                response.body_size};
    return true;
}

struct transport sync_local_transport(struct app *app)
{
    return (struct transport){.send = send_call, .self = app};
}
