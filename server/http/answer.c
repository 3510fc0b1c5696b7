/* Sending a response, also to a request that is still arriving. */
#include <sys/socket.h>

#include "adapter.h"
#include "lakesync/base/log.h"

/* When stopping or nearly full, connections are not kept for another request. */
static bool must_close(const struct http_connection *connection)
{
    const struct http_server *server = connection->server;
    return connection->has_unread_input || server->is_stopping ||
           server->connections > server->connections_max / 8 * 7;
}

/* Adds the headers that every answer has, and logs it. */
static const struct http_response *complete(struct http_connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    struct arena *arena = exchange->request.arena;
    struct http_response *response = &exchange->response;
    if (response->content_type)
        LIST_ADD(arena, &response->headers,
                 (struct header){"Content-Type", response->content_type});
    LIST_ADD(arena, &response->headers, (struct header){"Cache-Control", "no-store"});
    LIST_ADD(arena, &response->headers, (struct header){"X-Content-Type-Options", "nosniff"});
    if (must_close(connection))
        LIST_ADD(arena, &response->headers, (struct header){"Connection", "close"});

    LOG(LOG_DEBUG, "request", "method", text_or(exchange->method, ""), "route",
        exchange->route ? exchange->route->pattern : "", "status",
        text_format(arena, "%d", response->status));
    return response;
}

enum MHD_Result answer_queue(struct http_connection *connection)
{
    const struct http_response *response = complete(connection);
    /* A small body is not copied: its arena lasts until the answer is out. */
    struct large_body *large_body = connection->exchange.large_body;
    struct MHD_Response *queued =
        large_body ? large_body_response(large_body)
                   : MHD_create_response_from_buffer(response->body_size, (void *)response->body,
                                                     MHD_RESPMEM_PERSISTENT);
    if (!queued)
        return MHD_NO;
    enum MHD_Result result = MHD_YES;
    EACH(header, &response->headers)
        if (result == MHD_YES)
            result = MHD_add_response_header(queued, header->name, header->value);
    if (result == MHD_YES)
        result = MHD_queue_response(connection->handle, (unsigned)response->status, queued);
    MHD_destroy_response(queued);
    if (large_body)
        exchange_release_memory(connection);
    return result;
}

void answer_interrupt(struct http_connection *connection)
{
    const struct http_response *response = complete(connection);
    struct buffer text = {.arena = connection->exchange.request.arena};
    buffer_format(&text, "HTTP/1.1 %d %s\r\n", response->status,
                  MHD_get_reason_phrase_for((unsigned)response->status));
    EACH(header, &response->headers)
        buffer_format(&text, "%s: %s\r\n", header->name, header->value);
    buffer_format(&text, "Content-Length: %zu\r\n\r\n", response->body_size);
    buffer_add(&text, response->body, response->body_size);
    /* One try: so little fits unless the client has stopped reading. */
    (void)send(connection->fd, text.data, text.size, MSG_DONTWAIT | MSG_NOSIGNAL);
}
