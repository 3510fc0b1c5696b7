/* Checking a request's origin, and identifying its caller. */
#include "adapter.h"
#include "lakesync/http/origin.h"

static bool needs_signing_key(const struct exchange *exchange)
{
    return exchange->auth_error && exchange->auth_error->fault == FAULT_BUSY;
}

/* False if the request ends here. */
static bool identify(struct http_connection *connection, struct error *err)
{
    struct exchange *exchange = &connection->exchange;
    struct http_request *request = &exchange->request;
    request->caller = callers_identify(connection->server->settings.callers, request, err);
    exchange->auth_error = request->caller ? NULL : arena_copy(request->arena, err, sizeof *err);
    return request->caller || needs_signing_key(exchange) ||
           exchange->route->access == ACCESS_OPTIONAL;
}

bool authenticate_request(struct http_connection *connection, struct error *err)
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

void authenticate_and_call_handler(struct http_connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    struct error err;
    if (needs_signing_key(exchange) && !exchange->request.may_block)
        exchange->response.needs_thread = true;
    else if (needs_signing_key(exchange) && !identify(connection, &err))
        respond_error(&exchange->request, &exchange->response, &err);
    else
        exchange->handler(&exchange->request, &exchange->response);

    /* A handler answers 401 whenever there is no caller. Give the real cause if it is another, such
     * as an outage of Entra. */
    const struct error *auth_error = exchange->auth_error;
    if (exchange->response.status == 401 && auth_error && auth_error->code != ERROR_UNAUTHORIZED)
        exchange_refuse(exchange, auth_error);
}
