#include "lakesync/http/server.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "adapter.h"
#include "lakesync/base/log.h"
#include "lakesync/base/time.h"
#include "wakeup_queue.h"

#define STOP_GRACE_MS (3 * SECOND_MS)
/* Each connection holds this much, and its headers must fit: an Entra token can take 10 KB. */
#define CONNECTION_MEMORY_SIZE (16 * KIB)

enum {
    THREADS_MAX = 64,
    LARGE_THREADS_MAX = 2,
    EVENTS_MAX = 256,
    TRIM_PEAK_MIN = 256, /* A peak of this many connections is worth a malloc_trim. */
};

/* Decoding before routing would turn %2F into a slash, and cut the path at %00. */
static size_t keep_escapes(void *context, struct MHD_Connection *handle, char *text)
{
    (void)context, (void)handle;
    return strlen(text);
}

/* We run the event loop, because libmicrohttpd's own stalls when a multiple of 128 sockets is
 * ready. We also keep the deadlines, because its time-out restarts with every byte. */
static struct MHD_Daemon *start_daemon(struct http_server *server, int owned_listen_fd)
{
    /* clang-format off */
    return MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, exchange_on_progress, server,
        MHD_OPTION_LISTEN_SOCKET, owned_listen_fd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)server->connections_max,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY_SIZE,
        MHD_OPTION_NOTIFY_CONNECTION, connection_on_change, server,
        MHD_OPTION_URI_LOG_CALLBACK, exchange_on_target, server,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_on_end, server,
        MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL,
        MHD_OPTION_END);
    /* clang-format on */
}

/* An event's pointer is the daemon, the wakeup queue, a connection, or the server for a stop. */
static bool watch(struct http_server *server, int fd, uint32_t flags, void *source)
{
    struct epoll_event event = {.events = EPOLLIN | flags, .data.ptr = source};
    return epoll_ctl(server->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

static bool start(struct http_server *server, struct error *err)
{
    int listen_fd = listener_open(server->arena, &server->settings.listen, &server->address, err);
    if (listen_fd < 0)
        return false;
    server->daemon = start_daemon(server, listen_fd);
    server->wakeups = wakeup_queue_open();
    server->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    const union MHD_DaemonInfo *info =
        server->daemon ? MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD) : NULL;
    if (!info || !server->wakeups || !watch(server, info->epoll_fd, 0, server->daemon) ||
        !watch(server, wakeup_queue_fd(server->wakeups), 0, server->wakeups))
        return FAIL(err, ERROR_OVERLOADED, "Cannot start the HTTP server: %s.", strerror(errno));
    return true;
}

struct http_server *http_server_open(const struct http_settings *settings, struct error *err)
{
    struct arena *arena = arena_new();
    struct http_server *server = arena_alloc(arena, sizeof *server);
    server->settings = *settings;
    server->arena = arena;
    server->epoll_fd = -1;
    server->threads = threads_new(THREADS_MAX);
    server->large_threads = threads_new(LARGE_THREADS_MAX);
    server->timers.arena = arena;
    server->connections_max = listener_raise_file_limit();
    if (start(server, err))
        return server;
    http_server_close(server);
    return NULL;
}

const char *http_server_address(const struct http_server *server)
{
    return server->address;
}

void http_server_notify(struct http_server *server, const char *key)
{
    wakeup_queue_post_key(server->wakeups, key);
}

static void handle_wakeups(struct http_server *server)
{
    struct wakeups wakeups = wakeup_queue_take(server->wakeups);
    if (wakeups.is_for_every_key)
        waiters_visit(&server->waiters, NULL, dispatch_wake);
    else
        EACH(key, &wakeups.keys)
            waiters_visit(&server->waiters, *key, dispatch_wake);
    EACH(connection, &wakeups.returned)
        dispatch_on_return(*connection);
    arena_free(wakeups.arena);
}

/* Handles one batch only, since each timer may build an answer that stays in memory until sent. */
static void expire_some_timers(struct http_server *server, int64_t now_ms)
{
    struct http_connection *connection = NULL;
    for (int i = 0; i < EVENTS_MAX && (connection = timers_take_due(&server->timers, now_ms)); i++)
        connection_on_deadline(connection);
}

/* After a peak of connections, glibc keeps the freed memory unless it is told to release it. */
static void trim_memory(struct http_server *server)
{
    if (server->connections_peak < TRIM_PEAK_MIN ||
        server->connections > server->connections_peak / 4)
        return;
    server->connections_peak = server->connections;
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

static int sleep_ms(struct http_server *server, int64_t until_ms)
{
    MHD_UNSIGNED_LONG_LONG daemon_wait_ms = 0;
    if (server->daemon_has_work ||
        (MHD_get_timeout(server->daemon, &daemon_wait_ms) == MHD_YES && daemon_wait_ms == 0))
        return 0;
    int64_t wake_at_ms = min_i64(until_ms, timers_next_at_ms(&server->timers));
    return wake_at_ms == TIME_NEVER ? -1 : (int)clamp_i64(wake_at_ms - monotonic_ms(), 0, DAY_MS);
}

/* Sleeps until something happens, and deals with it. Events come first, because the later steps
 * may unsubscribe or free the connections that they point to. */
static void run_once(struct http_server *server, int64_t until_ms)
{
    struct epoll_event events[EVENTS_MAX];
    int count = epoll_wait(server->epoll_fd, events, EVENTS_MAX, sleep_ms(server, until_ms));
    bool has_wakeups = false;
    for (int i = 0; i < count; i++) {
        void *source = events[i].data.ptr;
        if (source == server)
            server->is_stopping = true;
        else if (source == server->wakeups)
            has_wakeups = true;
        else if (source != server->daemon)
            connection_on_event(source);
    }
    if (has_wakeups)
        handle_wakeups(server);
    expire_some_timers(server, monotonic_ms());
    server->daemon_has_work = false;
    MHD_run(server->daemon);
    trim_memory(server);
}

void http_server_run(struct http_server *server, int stop_fd)
{
    if (!watch(server, stop_fd, EPOLLONESHOT, server)) {
        LOG(LOG_ERROR, "cannot watch for a stop", "cause", strerror(errno));
        return;
    }
    while (!server->is_stopping)
        run_once(server, TIME_NEVER);

    int listen_fd = MHD_quiesce_daemon(server->daemon);
    if (listen_fd >= 0)
        close(listen_fd);
    waiters_visit(&server->waiters, NULL, dispatch_end_wait);
    int64_t until_ms = monotonic_ms() + STOP_GRACE_MS;
    while (server->exchanges > 0 && monotonic_ms() < until_ms)
        run_once(server, until_ms);
}

void http_server_close(struct http_server *server)
{
    if (!server)
        return;
    /* libmicrohttpd aborts if it is stopped while a connection is suspended. By now only those
     * whose handler is on a thread can be. */
    server->is_closing = true;
    while (server->suspended > 0)
        run_once(server, TIME_NEVER);
    threads_free(server->threads);
    threads_free(server->large_threads);
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    while (server->lingering > 0)
        expire_some_timers(server, TIME_NEVER);
    wakeup_queue_close(server->wakeups);
    if (server->epoll_fd >= 0)
        close(server->epoll_fd);
    arena_free(server->arena);
}
