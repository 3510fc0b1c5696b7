/* What the files of the libmicrohttpd adapter share. All of it belongs to the HTTP thread, except
 * that a handler's thread has the request and the response while the phase is PHASE_ON_THREAD.
 *
 *   IDLE ─▶ RECEIVING ─▶ (ON_THREAD ◀─▶ PARKED) ─▶ ANSWERING ─▶ IDLE
 *     └─────────┴──────────▶ CLOSING ◀─────────────────┘
 *                               └─▶ LINGERING
 */
#pragma once
#include <microhttpd.h>
#include <stdatomic.h>

#include "lakesync/base/threads.h"
#include "lakesync/http/server.h"
#include "lakesync/http/timers.h"
#include "lakesync/http/waiters.h"

enum phase {
    PHASE_IDLE,      /* Before a request line. */
    PHASE_RECEIVING, /* Before the end of the body. */
    PHASE_ON_THREAD, /* Suspended while the handler runs on a thread, or for async work. */
    PHASE_PARKED,    /* Suspended until a notification, or the end of the wait. */
    PHASE_ANSWERING,
    PHASE_CLOSING,   /* Shut down by us, and not yet closed by libmicrohttpd. */
    PHASE_LINGERING, /* Closed by libmicrohttpd, but the client may still be sending. */
};

struct wait {
    struct arena *arena; /* Holds what a parked request keeps. NULL unless it waits. */
    struct waiter waiter;
    int64_t until_ms;
    bool is_over;
    bool was_woken; /* Woken since the handler was last called. */
};

/* One request and its answer. */
struct exchange {
    const char *target; /* From the request line. NULL between requests. */
    const char *method; /* As sent. NULL until the headers are in. */
    const struct route *route;
    http_handler *handler;
    const struct error *auth_error; /* Why `caller` is NULL in a request that was not refused. */
    struct buffer body;
    struct http_request request;
    struct http_response response;
    struct large_body *large_body; /* If set, it is sent in place of the response's. */
    struct work_item work_item;
    struct wait wait;
};

struct http_connection {
    struct http_server *server;
    struct MHD_Connection *handle;
    int fd;
    enum phase phase;
    bool is_suspended;
    bool has_unread_input; /* The last request was not read to its end. */
    struct timer timer;    /* For the phase, or for the wait. */
    struct exchange exchange;
};

struct http_server {
    struct http_settings settings;
    struct arena *arena;
    const char *address;
    struct MHD_Daemon *daemon;
    int epoll_fd;
    struct wakeup_queue *wakeups;
    struct threads *threads;
    struct threads *large_threads;
    struct timers timers;
    struct waiters waiters;

    size_t connections_max;
    size_t connections;
    size_t connections_peak; /* Since the last malloc_trim. */
    size_t suspended;
    size_t lingering;
    size_t exchanges;
    size_t work_items;  /* Requests in PHASE_ON_THREAD, apart from those that wait. */
    size_t bodies_size; /* Of all buffered bodies. */

    bool daemon_has_work; /* MHD_run is due, though its descriptor may not be readable. */
    bool is_stopping;
    atomic_bool is_closing; /* Work that has not begun is dropped. */
};

/* listener.c: A listening socket and its HOST:PORT, or -1. */
MUST_USE int listener_open(struct arena *arena, const struct listen_address *listen_on,
                           const char **out_address, struct error *err);
/* Raises the limit on open files, and says how many connections then fit. */
size_t listener_raise_file_limit(void);

/* connection.c: A socket's phases and deadlines. */
void connection_on_change(void *context, struct MHD_Connection *handle, void **socket_context,
                          enum MHD_ConnectionNotificationCode code);
/* Also sets the phase's deadline, and suspends or resumes. PHASE_CLOSING is never left by this. */
void connection_enter(struct http_connection *connection, enum phase phase);
void connection_on_deadline(struct http_connection *connection);
/* For a socket in our own epoll set: one that waits or lingers. */
void connection_on_event(struct http_connection *connection);

/* exchange.c: From the request line to the last byte of the body, and the clean-up. */
void *exchange_on_target(void *context, const char *target, struct MHD_Connection *handle);
enum MHD_Result exchange_on_progress(void *context, struct MHD_Connection *handle, const char *path,
                                     const char *method, const char *version, const char *upload,
                                     size_t *upload_size, void **request_context);
void exchange_on_end(void *context, struct MHD_Connection *handle, void **request_context,
                     enum MHD_RequestTerminationCode code);
/* Frees the request's arena, and with it the query, headers, body and response. */
void exchange_release_memory(struct http_connection *connection);
void exchange_clear(struct http_connection *connection);
/* Replaces whatever response there was. */
void exchange_refuse(struct exchange *exchange, const struct error *err);

/* authenticate.c: Checks the origin and identifies the caller. False refuses the request. */
MUST_USE bool authenticate_request(struct http_connection *connection, struct error *err);
/* Calls the handler. If the token's signing key must be fetched first, asks for a thread instead.
 */
void authenticate_and_call_handler(struct http_connection *connection);

/* dispatch.c: Calls handlers until there is an answer, or something to wait for. */
void dispatch_start(struct http_connection *connection);
void dispatch_on_return(struct http_connection *connection);
void dispatch_on_timer(struct http_connection *connection);
/* Callbacks for waiters_visit. `owner` is a waiting connection. */
void dispatch_wake(void *owner);
void dispatch_end_wait(void *owner);

/* large_body.c: A copy of a body, compressed in pieces, so that a slow reader holds little. */
#define BODY_PIECE_SIZE (64 * KIB)
MUST_USE struct large_body *large_body_new(const char *text, size_t size);
void large_body_free(struct large_body *body);
/* It reads from `body`, which must outlast the answer. */
MUST_USE struct MHD_Response *large_body_response(struct large_body *body);

/* answer.c: Sends the exchange's response. */
MUST_USE enum MHD_Result answer_queue(struct http_connection *connection);
/* Writes it straight to the socket, since libmicrohttpd cannot queue a response while a request is
 * still arriving. Close the connection afterwards. */
void answer_interrupt(struct http_connection *connection);
