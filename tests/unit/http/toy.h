/* A real server on loopback, with toy routes that a test steers, and a bare client for it. */
#pragma once
#include <arpa/inet.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lakesync/base/time.h"
#include "lakesync/http/server.h"
#include "unit/unit.h"

#define TOY_KEY "the-key-of-the-toy"
#define PATIENCE_MS MINUTE_MS

struct toy {
    struct arena *arena;
    struct callers *callers;
    struct http_server *server;
    pthread_t thread;
    int stop_fd;
    int port;
    atomic_bool is_ready; /* What waiters wait for. */
    atomic_bool is_held;  /* Handlers on threads do not return while it is set. */
    atomic_int looks;     /* How often a waiter has looked at `is_ready`. */
    atomic_int overs;     /* How many waits have been over. */
};

static inline void toy_hold(const struct http_request *request)
{
    const struct toy *toy = request->app;
    while (request->may_block && toy->is_held)
        usleep(1000);
}

static inline void toy_echo(const struct http_request *request, struct http_response *response)
{
    toy_hold(request);
    respond_text(response, 200, "text/plain",
                 text_format(request->arena, "<%s|%s|%s>", request->body,
                             request->caller ? request->caller->name : "nobody",
                             request->may_block ? "thread" : "loop"));
}

static inline void toy_block(const struct http_request *request, struct http_response *response)
{
    if (request->may_block)
        toy_echo(request, response);
    else
        response->needs_thread = true;
}

enum { TOY_LARGE_NUMBERS = 30000 };

/* Counts to TOY_LARGE_NUMBERS, which takes a body of several pieces. */
static inline void toy_large(const struct http_request *request, struct http_response *response)
{
    if (!request->may_be_large) {
        response->needs_thread = response->needs_large_thread = true;
        return;
    }
    ((struct toy *)request->app)->looks++;
    toy_hold(request);
    struct buffer body = {.arena = request->arena};
    for (int i = 0; i < TOY_LARGE_NUMBERS; i++)
        buffer_format(&body, "%d,", i);
    respond_text(response, 200, "text/plain", body.data);
}

static inline void toy_resume(const struct http_request *request, struct http_response *response)
{
    struct toy *toy = request->app;
    if (text_equal(request->wait_context, "thread") && !request->may_block) {
        response->needs_thread = true;
        return;
    }
    bool is_ready = toy->is_ready;
    toy->looks++;
    toy->overs += request->wait_is_over;
    toy_hold(request);
    if (is_ready || request->wait_is_over)
        respond_text(response, is_ready ? 200 : 202, "text/plain",
                     text_format(request->arena, "%s%s", request->base_url, request->path));
}

/* Waits on its id: ?ms= says for how long, and ?on=thread where it looks. */
static inline void toy_wait(const struct http_request *request, struct http_response *response)
{
    int64_t duration_ms = 0;
    if (!text_to_integer(headers_get(&request->query, "ms"), 0, DAY_MS, &duration_ms))
        duration_ms = DAY_MS;
    response->wait = (struct http_wait){request->id, headers_get(&request->query, "on"),
                                        duration_ms, toy_resume};
}

static inline void *toy_serve(void *context)
{
    struct toy *toy = context;
    http_server_run(toy->server, toy->stop_fd);
    return NULL;
}

static inline struct toy *toy_start(int64_t request_timeout_ms)
{
    static const struct route table[] = {
        {"GET", "/echo", ACCESS_OPTIONAL, toy_echo},
        {"POST", "/echo", ACCESS_OPEN, toy_echo, .body_size_max = 16},
        {"POST", "/large", ACCESS_OPEN, toy_echo, .body_size_max = 64 * MIB},
        {"POST", "/private", ACCESS_CALLER, toy_echo, .body_size_max = 16},
        {"POST", "/block", ACCESS_OPEN, toy_block, .body_size_max = 16},
        {"GET", "/large", ACCESS_OPEN, toy_large},
        {"GET", "/wait/{id}", ACCESS_OPEN, toy_wait},
    };
    struct arena *arena = arena_new();
    struct toy *toy = arena_alloc(arena, sizeof *toy);
    struct error err;
    toy->arena = arena;
    toy->callers = callers_new(&(struct caller_settings){.api_key = TOY_KEY}, &err);
    struct http_settings settings = {.listen = {"127.0.0.1", 0},
                                     .request_timeout_ms = request_timeout_ms,
                                     .routes = {table, COUNT_OF(table)},
                                     .callers = toy->callers,
                                     .app = toy};
    toy->server = http_server_open(&settings, &err);
    assert_non_null(toy->server);
    struct listen_address bound;
    assert_true(listen_address_parse(arena, http_server_address(toy->server), &bound));
    toy->port = bound.port;
    toy->stop_fd = eventfd(0, 0);
    assert_int_equal(pthread_create(&toy->thread, NULL, toy_serve, toy), 0);
    return toy;
}

static inline int toy_setup(void **state)
{
    *state = toy_start(10 * PATIENCE_MS);
    return 0;
}

static inline int toy_teardown(void **state)
{
    struct toy *toy = *state;
    toy->is_held = false;
    eventfd_write(toy->stop_fd, 1);
    pthread_join(toy->thread, NULL);
    http_server_close(toy->server);
    callers_free(toy->callers);
    close(toy->stop_fd);
    arena_free(toy->arena);
    return 0;
}

/* Lists a test whose `*state` is a running toy. */
#define TOY_TEST(name) cmocka_unit_test_setup_teardown(name, toy_setup, toy_teardown)

static inline void await_count(const atomic_int *count, int expected)
{
    int64_t until_ms = monotonic_ms() + PATIENCE_MS;
    while (*count < expected && monotonic_ms() < until_ms)
        usleep(1000);
    assert_int_equal(*count, expected);
}

static inline void send_text(int fd, const char *text)
{
    assert_int_equal(send(fd, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

static inline int toy_connect(const struct toy *toy)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)toy->port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct timeval patience = {.tv_sec = PATIENCE_MS / SECOND_MS};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

/* Starts a connection's only request. `rest` is further headers, a blank line and the body. */
static inline int toy_send(const struct toy *toy, const char *method_and_target, const char *rest)
{
    int fd = toy_connect(toy);
    send_text(fd, text_format(toy->arena, "%s HTTP/1.1\r\nHost: toy\r\nConnection: close\r\n%s",
                              method_and_target, rest));
    return fd;
}

/* Everything until the server closes the connection. */
static inline const char *toy_read(const struct toy *toy, int owned_fd)
{
    struct buffer text = {.arena = toy->arena};
    char piece[KIB];
    ssize_t size = 0;
    while ((size = recv(owned_fd, piece, sizeof piece, 0)) > 0)
        buffer_add(&text, piece, (size_t)size);
    close(owned_fd);
    assert_int_equal(size, 0);
    return buffer_text(&text);
}

static inline const char *toy_ask(const struct toy *toy, const char *method_and_target,
                                  const char *rest)
{
    return toy_read(toy, toy_send(toy, method_and_target, rest));
}
