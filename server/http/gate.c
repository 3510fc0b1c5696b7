#include "adapter.h"
#include "lakesync/http/origin.h"

static bool awaits_keys(const struct exchange *exchange)
{
    return exchange->doubt && exchange->doubt->fault == FAULT_BUSY;
}

/* False if the request ends here. */
static bool identify(struct connection *connection, struct error *err)
{
    struct exchange *exchange = &connection->exchange;
    struct http_request *request = &exchange->request;
    request->caller = callers_identify(connection->server->settings.callers, request, err);
    exchange->doubt = request->caller ? NULL : arena_copy(request->arena, err, sizeof *err);
    return request->caller || awaits_keys(exchange) || exchange->route->access == ACCESS_OPTIONAL;
}

bool gate_admit(struct connection *connection, struct error *err)
{
    const struct http_settings *settings = &connection->server->settings;
    const struct http_request *request = &connection->exchange.request;
    if (connection->exchange.route->access == ACCESS_OPEN)
        return true;
    if (callers_trust_loopback(settings->callers) &&
        !origin_check_host(request, settings->public_url, err))
        return false;
    return origin_check_sender(request, settings->public_url, err) && identify(connection, err);
}

void gate_call_handler(struct connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    struct error err;
    if (awaits_keys(exchange) && !exchange->request.may_block)
        exchange->response.needs_thread = true;
    else if (awaits_keys(exchange) && !identify(connection, &err))
        respond_error(&exchange->request, &exchange->response, &err);
    else
        exchange->handler(&exchange->request, &exchange->response);

    /* A handler knows only that there is no caller, and not that the credential may be good. */
    const struct error *doubt = exchange->doubt;
    if (exchange->response.status == 401 && doubt && doubt->code != ERROR_UNAUTHORIZED)
        exchange_refuse(exchange, doubt);
}
