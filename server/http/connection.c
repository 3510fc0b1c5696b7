/* A socket's phases and deadlines. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "adapter.h"
#include "lakesync/base/time.h"

enum {
    /* How many request time-outs a client gets to read an answer, or to send its next request.
     * Generous, so that a proxy rarely reuses a connection just as we close it. */
    IDLE_TIMEOUT_FACTOR = 12,
    LINGERING_MAX = 64,
};

static void set_deadline(struct http_connection *connection, int64_t factor)
{
    struct http_server *server = connection->server;
    timers_set(&server->timers, &connection->timer,
               monotonic_ms() + factor * server->settings.request_timeout_ms);
}

static void set_suspended(struct http_connection *connection, bool is_suspended)
{
    if (connection->is_suspended == is_suspended)
        return;
    connection->is_suspended = is_suspended;
    if (is_suspended) {
        MHD_suspend_connection(connection->handle);
        connection->server->suspended++;
    } else {
        MHD_resume_connection(connection->handle);
        connection->server->suspended--;
        connection->server->daemon_has_work = true;
    }
}

void connection_enter(struct http_connection *connection, enum phase phase)
{
    if (connection->phase == PHASE_CLOSING)
        return;
    connection->phase = phase;
    set_suspended(connection, phase == PHASE_ON_THREAD || phase == PHASE_PARKED);
    if (phase == PHASE_RECEIVING)
        set_deadline(connection, 1);
    else if (phase == PHASE_IDLE || phase == PHASE_ANSWERING)
        set_deadline(connection, IDLE_TIMEOUT_FACTOR);
    else if (!connection->exchange.wait.arena)
        timers_cancel(&connection->server->timers, &connection->timer);
}

static struct http_connection *connection_new(struct http_server *server,
                                              struct MHD_Connection *handle)
{
    struct http_connection *connection = must_calloc(sizeof *connection);
    connection->server = server;
    connection->handle = handle;
    connection->fd = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    connection->timer.owner = connection;
    set_deadline(connection, 1);
    if (++server->connections > server->connections_peak)
        server->connections_peak = server->connections;
    return connection;
}

static void connection_free(struct http_connection *connection)
{
    struct http_server *server = connection->server;
    if (connection->phase == PHASE_LINGERING) {
        epoll_ctl(server->epoll_fd, EPOLL_CTL_DEL, connection->fd, NULL);
        close(connection->fd);
        server->lingering--;
    }
    timers_cancel(&server->timers, &connection->timer);
    free(connection);
}

/* Closing a socket with unread input resets it, and the client may never see why it was refused.
 * So a copy of the socket stays open for a while, and what arrives on it is thrown away. */
static bool linger(struct http_connection *connection)
{
    struct http_server *server = connection->server;
    if (!connection->has_unread_input || server->lingering >= LINGERING_MAX)
        return false;
    connection->fd = fcntl(connection->fd, F_DUPFD_CLOEXEC, 0);
    if (connection->fd < 0)
        return false;
    connection->phase = PHASE_LINGERING;
    server->lingering++;
    set_deadline(connection, 1);
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = connection};
    return epoll_ctl(server->epoll_fd, EPOLL_CTL_ADD, connection->fd, &event) == 0;
}

void connection_on_change(void *context, struct MHD_Connection *handle, void **socket_context,
                          enum MHD_ConnectionNotificationCode code)
{
    struct http_server *server = context;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *socket_context = connection_new(server, handle);
        return;
    }
    struct http_connection *connection = *socket_context;
    exchange_clear(connection);
    server->connections--;
    server->daemon_has_work = true; /* A daemon that was full listens again on its next run. */
    if (!linger(connection))
        connection_free(connection);
}

static void refuse_as_slow(struct http_connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    struct error err;
    error_format(&err, ERROR_INVALID_REQUEST, "The request did not arrive whole within %g s.",
                 (double)connection->server->settings.request_timeout_ms / SECOND_MS);
    exchange_refuse(exchange, &err);
    exchange->response.status = MHD_HTTP_REQUEST_TIMEOUT;
    answer_interrupt(connection);
}

/* libmicrohttpd takes this for a hang-up, and cleans up. */
static void shut_down(struct http_connection *connection)
{
    connection_enter(connection, PHASE_CLOSING);
    shutdown(connection->fd, SHUT_RDWR);
}

void connection_on_deadline(struct http_connection *connection)
{
    switch (connection->phase) {
    case PHASE_RECEIVING:
        refuse_as_slow(connection);
        shut_down(connection);
        break;
    case PHASE_IDLE:
    case PHASE_ANSWERING:
    case PHASE_CLOSING:
        shut_down(connection);
        break;
    case PHASE_ON_THREAD:
    case PHASE_PARKED:
        dispatch_on_timer(connection);
        break;
    case PHASE_LINGERING:
        connection_free(connection);
        break;
    }
}

void connection_on_event(struct http_connection *connection)
{
    if (connection->phase != PHASE_LINGERING) {
        /* A hang-up. It is answered all the same, as the client may have closed only its half. */
        dispatch_end_wait(connection);
        return;
    }
    char discarded[16 * KIB];
    ssize_t size = recv(connection->fd, discarded, sizeof discarded, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN))
        connection_free(connection);
}
