/* Calling a request's handler until there is an answer, or something to wait for. */
#include <assert.h>
#include <sys/epoll.h>

#include "adapter.h"
#include "lakesync/base/time.h"
#include "wakeup_queue.h"

#define WAIT_MAX_MS (10 * MINUTE_MS)
enum { WORK_ITEMS_MAX = 1024 };

static void call_handler(struct http_connection *connection, bool may_block)
{
    struct exchange *exchange = &connection->exchange;
    exchange->request.may_block = may_block;
    exchange->request.may_be_large = may_block && exchange->response.needs_large_thread;
    const struct http_response *response = &exchange->response;
    exchange->response = (struct http_response){0};
    authenticate_and_call_handler(connection);
    assert(!may_block ||
           (response->needs_thread == response->needs_large_thread && !response->async.start));
}

static void refuse_as_overloaded(struct exchange *exchange, const char *reason)
{
    struct error err;
    error_format(&err, ERROR_OVERLOADED, "%s", reason);
    exchange_refuse(exchange, &err);
}

static void return_to_http_thread(void *context)
{
    struct http_connection *connection = context;
    wakeup_queue_post_returned(connection->server->wakeups, connection);
}

static void run_on_thread(void *context)
{
    struct http_connection *connection = context;
    if (connection->server->is_closing)
        refuse_as_overloaded(&connection->exchange, "The service is stopping.");
    else
        call_handler(connection, true);
    struct exchange *exchange = &connection->exchange;
    if (exchange->response.body_size > BODY_PIECE_SIZE)
        exchange->large_body =
            large_body_new(exchange->response.body, exchange->response.body_size);
    return_to_http_thread(connection);
}

static void hand_to_thread(struct http_connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    if (!exchange->wait.arena)
        connection->server->work_items++;
    connection_enter(connection, PHASE_ON_THREAD);
    const struct http_async *async = &exchange->response.async;
    if (async->start) {
        async->start(async->state, (struct continuation){return_to_http_thread, connection});
        return;
    }
    exchange->work_item = (struct work_item){.run = run_on_thread, .context = connection};
    struct http_server *server = connection->server;
    threads_submit(exchange->response.needs_large_thread ? server->large_threads : server->threads,
                   &exchange->work_item);
}

/* Moves the little that a parked request needs out of the request's arena. */
static void keep_for_wait(struct exchange *exchange, const struct http_wait *wanted)
{
    struct arena *arena = arena_new();
    struct http_request *request = &exchange->request;
    exchange->wait.arena = arena;
    exchange->handler = wanted->resume;
    exchange->target = "";
    request->path = text_copy(arena, request->path);
    request->id = text_copy(arena, request->id);
    request->base_url = text_copy(arena, request->base_url);
    request->wait_key = text_copy(arena, wanted->key);
    request->wait_context = text_copy(arena, wanted->context);
}

/* libmicrohttpd does not notice when a suspended connection's client leaves. */
static bool watch_for_hang_up(struct http_connection *connection)
{
    struct epoll_event event = {.events = EPOLLRDHUP | EPOLLONESHOT, .data.ptr = connection};
    return epoll_ctl(connection->server->epoll_fd, EPOLL_CTL_ADD, connection->fd, &event) == 0;
}

static void subscribe(struct http_connection *connection)
{
    struct http_server *server = connection->server;
    struct exchange *exchange = &connection->exchange;
    struct wait *wait = &exchange->wait;
    assert(exchange->response.wait.key && exchange->response.wait.resume);
    int64_t duration_ms = clamp_i64(exchange->response.wait.duration_ms, 0, WAIT_MAX_MS);
    keep_for_wait(exchange, &exchange->response.wait);

    /* A quarter of the connections is kept for requests that do not wait. */
    bool is_full = server->waiters.count >= server->connections_max / 4 * 3;
    wait->is_over =
        duration_ms == 0 || is_full || server->is_stopping || !watch_for_hang_up(connection);
    wait->was_woken = true; /* The event may have come before the subscription. */
    wait->waiter = (struct waiter){.owner = connection, .key = exchange->request.wait_key};
    waiters_add(&server->waiters, &wait->waiter);
    wait->until_ms = monotonic_ms() + duration_ms;
    timers_set(&server->timers, &connection->timer, wait->until_ms);
}

static void unsubscribe(struct http_connection *connection)
{
    waiters_remove(&connection->server->waiters, &connection->exchange.wait.waiter);
    epoll_ctl(connection->server->epoll_fd, EPOLL_CTL_DEL, connection->fd, NULL);
}

static void call_resume(struct http_connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    exchange_release_memory(connection);
    exchange->request.arena = arena_new();
    exchange->request.wait_is_over = exchange->wait.is_over;
    exchange->wait.was_woken = false;
    call_handler(connection, false);
}

static bool leaves_http_thread(const struct http_response *response)
{
    return response->needs_thread || response->async.start;
}

static bool is_undecided(const struct http_response *response)
{
    return response->status == 0 && !leaves_http_thread(response);
}

/* Hands the request to a thread, parks it or answers it, as the handler's response asks. */
static void proceed(struct http_connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    if (is_undecided(&exchange->response) && !exchange->wait.arena)
        subscribe(connection);
    if (is_undecided(&exchange->response) && exchange->wait.was_woken)
        call_resume(connection);

    if (leaves_http_thread(&exchange->response)) {
        hand_to_thread(connection);
    } else if (exchange->response.status == 0) {
        assert(!exchange->request.wait_is_over);
        exchange_release_memory(connection);
        connection_enter(connection, PHASE_PARKED);
    } else {
        if (exchange->wait.arena)
            unsubscribe(connection);
        connection_enter(connection, PHASE_ANSWERING);
    }
}

void dispatch_start(struct http_connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    exchange->handler = exchange->route->handle;
    call_handler(connection, false);
    if (leaves_http_thread(&exchange->response) && connection->server->work_items >= WORK_ITEMS_MAX)
        refuse_as_overloaded(exchange, "Too many requests are waiting for their turn.");
    proceed(connection);
}

void dispatch_on_return(struct http_connection *connection)
{
    struct exchange *exchange = &connection->exchange;
    if (!exchange->wait.arena)
        connection->server->work_items--;
    if (exchange->response.async.start) {
        exchange->handler = exchange->response.async.handler;
        exchange->request.async_state = exchange->response.async.state;
        call_handler(connection, false);
    }
    proceed(connection);
}

void dispatch_on_timer(struct http_connection *connection)
{
    struct wait *wait = &connection->exchange.wait;
    wait->was_woken = true;
    wait->is_over = wait->is_over || monotonic_ms() >= wait->until_ms;
    if (!wait->is_over)
        timers_set(&connection->server->timers, &connection->timer, wait->until_ms);
    if (connection->phase == PHASE_PARKED) /* Else it is acted on when the thread returns. */
        proceed(connection);
}

/* Only makes its timer due, so that many waiters are answered in batches. */
void dispatch_wake(void *owner)
{
    struct http_connection *connection = owner;
    timers_set(&connection->server->timers, &connection->timer, monotonic_ms());
}

void dispatch_end_wait(void *owner)
{
    struct http_connection *connection = owner;
    connection->exchange.wait.is_over = true;
    dispatch_wake(connection);
}
