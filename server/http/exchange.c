/* Receiving one request, from its first line to the end of its body, and cleaning up after it. */
#include "adapter.h"
#include "lakesync/http/parse.h"

#define BODIES_SIZE_MAX (32 * MIB)

void *exchange_on_target(void *context, const char *target, struct MHD_Connection *handle)
{
    struct http_server *server = context;
    struct http_connection *connection =
        MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    struct arena *arena = arena_new();
    connection->exchange = (struct exchange){
        .target = text_copy(arena, target ? target : ""),
        .body = {.arena = arena},
        .request = {.arena = arena, .app = server->settings.app, .body = ""},
    };
    connection->has_unread_input = true;
    server->exchanges++;
    connection_enter(connection, PHASE_RECEIVING);
    return connection;
}

void exchange_release_memory(struct http_connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    connection->server->bodies_size -= exchange->body.size;
    arena_free(exchange->request.arena);
    exchange->body = (struct buffer){0};
    exchange->response = (struct http_response){0};
    exchange->auth_error = NULL;
    exchange->request.arena = NULL;
    exchange->request.query = exchange->request.headers = (struct headers){0};
    exchange->request.body = "";
    exchange->request.body_size = 0;
}

void exchange_refuse(struct exchange *exchange, const struct error *err)
{
    exchange->response = (struct http_response){0};
    respond_error(&exchange->request, &exchange->response, err);
}

void exchange_clear(struct http_connection *connection)
{
    if (!connection->exchange.target)
        return;
    exchange_release_memory(connection);
    large_body_free(connection->exchange.large_body);
    arena_free(connection->exchange.wait.arena);
    connection->exchange = (struct exchange){0};
    connection->server->exchanges--;
}

void exchange_on_end(void *context, struct MHD_Connection *handle, void **request_context,
                     enum MHD_RequestTerminationCode code)
{
    (void)context, (void)handle, (void)code;
    exchange_clear(*request_context);
    connection_enter(*request_context, PHASE_IDLE);
}

static enum MHD_Result add_header(void *context, enum MHD_ValueKind kind, const char *name,
                                  const char *value)
{
    (void)kind;
    struct http_request *request = context;
    LIST_ADD(request->arena, &request->headers, (struct header){name, value ? value : ""});
    return MHD_YES;
}

static bool check_size(const struct route *route, size_t size, struct error *err)
{
    if (size <= route->body_size_max)
        return true;
    if (route->body_size_max == 0)
        return FAIL(err, ERROR_TOO_LARGE, "%s %s takes no body.", route->method, route->pattern);
    return FAIL(err, ERROR_TOO_LARGE, "The body is larger than %zu bytes.", route->body_size_max);
}

/* Finds the route and the caller, or sets a refusal as the response. */
static void route_and_authenticate(struct http_connection *connection, size_t declared_size)
{
    const struct http_server *server = connection->server;
    struct exchange *exchange = &connection->exchange;
    struct http_request *request = &exchange->request;
    request->base_url = server->settings.public_url;
    if (!request->base_url)
        request->base_url = http_base_url(request, server->address);
    exchange->route = router_find(&server->settings.routes, request, &exchange->response);
    struct error err;
    if (exchange->route && !(authenticate_request(connection, &err) &&
                             check_size(exchange->route, declared_size, &err)))
        respond_error(request, &exchange->response, &err);
}

static enum MHD_Result answer(struct http_connection *connection)
{
    connection_enter(connection, PHASE_ANSWERING);
    return answer_queue(connection);
}

/* libmicrohttpd closes the connection after an answer that is queued this early. So a refusal waits
 * for the end of the request, unless it is malformed or a body would have to be read first. */
static enum MHD_Result on_headers(struct http_connection *connection, const char *method,
                                  const char *version)
{
    struct exchange *exchange = &connection->exchange;
    struct http_request *request = &exchange->request;
    exchange->method = method;
    request->method = text_equal(method, MHD_HTTP_METHOD_HEAD) ? MHD_HTTP_METHOD_GET : method;
    MHD_get_connection_values(connection->handle, MHD_HEADER_KIND, add_header, request);

    struct framing framing;
    struct error err;
    bool is_http_1_0 = text_equal(version, MHD_HTTP_VERSION_1_0);
    if (!http_parse_framing(&request->headers, is_http_1_0, &framing, &err) ||
        !http_parse_target(request, exchange->target, &err)) {
        respond_error(request, &exchange->response, &err);
        return answer(connection);
    }
    route_and_authenticate(connection, framing.declared_size);
    bool has_body = framing.is_chunked || framing.declared_size > 0;
    return has_body && exchange->response.status != 0 ? answer(connection) : MHD_YES;
}

static bool check_room(const struct http_server *server, size_t size, struct error *err)
{
    if (server->bodies_size + size > BODIES_SIZE_MAX)
        return FAIL(err, ERROR_OVERLOADED, "Too many request bodies are arriving at once.");
    return true;
}

static enum MHD_Result on_upload(struct http_connection *connection, const char *bytes, size_t size)
{
    struct exchange *exchange = &connection->exchange;
    struct error err;
    if (!check_size(exchange->route, exchange->body.size + size, &err) ||
        !check_room(connection->server, size, &err)) {
        respond_error(&exchange->request, &exchange->response, &err);
        answer_interrupt(connection);
        return MHD_NO;
    }
    buffer_add(&exchange->body, bytes, size);
    connection->server->bodies_size += size;
    exchange->request.body = exchange->body.data;
    exchange->request.body_size = exchange->body.size;
    return MHD_YES;
}

static enum MHD_Result on_whole_request(struct http_connection *connection)
{
    connection->has_unread_input = false;
    if (connection->exchange.response.status != 0)
        return answer(connection);
    dispatch_start(connection);
    return connection->is_suspended ? MHD_YES : answer_queue(connection);
}

/* Called after the headers, for each piece of the body, at its end, and again after a suspension.
 */
enum MHD_Result exchange_on_progress(void *context, struct MHD_Connection *handle, const char *path,
                                     const char *method, const char *version, const char *upload,
                                     size_t *upload_size, void **request_context)
{
    (void)context, (void)handle, (void)path;
    struct http_connection *connection = *request_context;
    if (connection->phase == PHASE_CLOSING)
        return MHD_NO;
    if (connection->phase == PHASE_ANSWERING)
        return answer_queue(connection);
    if (!connection->exchange.method)
        return on_headers(connection, method, version);
    size_t size = *upload_size;
    *upload_size = 0;
    return size > 0 ? on_upload(connection, upload, size) : on_whole_request(connection);
}
