/* A request and its response as handlers see them, free of libmicrohttpd. */
#pragma once
#include "lakesync/base/json.h"
#include "lakesync/base/threads.h"
#include "lakesync/base/transport.h"

struct caller;

struct http_request {
    struct arena *arena;  /* Lasts until the response is sent or the request is parked. */
    void *app;            /* From the server's settings. */
    const char *method;   /* HEAD arrives as GET. */
    const char *path;     /* Not decoded; doubled and final slashes are gone. */
    const char *id;       /* What stood for {id} in the route, or NULL. */
    struct headers query; /* Decoded and valid UTF-8. A name without a value has "". */
    struct headers headers;
    const char *body; /* Never NULL, and followed by a NUL. */
    size_t body_size;
    const char *base_url;        /* Where the caller reaches us, without a final slash. */
    const struct caller *caller; /* NULL without a valid credential. */

    /* False on the HTTP thread. A handler that would block sets `needs_thread` and returns. */
    bool may_block;
    bool may_be_large; /* On one of the few threads that `needs_large_thread` asks for. */

    void *async_state; /* The `state` of struct http_async, for its handler. */

    /* Set when a parked request is resumed; its query, headers and body are gone by then. */
    const char *wait_key;
    const char *wait_context;
    bool wait_is_over; /* Time is up, or the server is stopping or full: answer now. */
};

struct http_response;

typedef void http_handler(const struct http_request *request, struct http_response *response);

/* Parks a request without holding a thread. The server subscribes to `key` and then calls `resume`:
 * at once, after each http_server_notify of that key, and when the wait is over. The request stays
 * parked for as long as `resume` leaves the status 0. Like any handler, `resume` may ask for a
 * thread. It must answer once `wait_is_over`. */
struct http_wait {
    const char *key;
    const char *context; /* Whatever `resume` needs to know. Copied. May be NULL. */
    int64_t duration_ms;
    http_handler *resume;
};

/* Suspends a request during asynchronous work, without holding a thread. The server calls `start`,
 * which must have `done` called exactly once, and then calls `handler`. Only for a request whose
 * `may_block` is false. */
struct http_async {
    void (*start)(void *state, struct continuation done);
    void *state;
    http_handler *handler;
};

/* A handler gets it zeroed, and sets one of: a status, `needs_thread`, `async` or `wait`. */
struct http_response {
    int status;
    const char *content_type;
    struct headers headers;
    const char *body;
    size_t body_size;

    bool needs_thread; /* Call the same handler again, on a thread where it may block. */
    /* With `needs_thread`, also from a thread: the work takes much memory or processor time, and
     * waits in line for one of a few threads. */
    bool needs_large_thread;
    struct http_async async;
    struct http_wait wait;
};

/* Copies the value. One that is empty or holds a control character is left out. */
void respond_header(const struct http_request *request, struct http_response *response,
                    const char *name, const char *value);
void respond_text(struct http_response *response, int status, const char *content_type,
                  const char *text);
void respond_json(const struct http_request *request, struct http_response *response, int status,
                  const cJSON *body);
/* {"error": {"code", "message", "hint"}} under the code's status, with WWW-Authenticate on a 401
 * and Retry-After on a 429 or 503. */
void respond_error(const struct http_request *request, struct http_response *response,
                   const struct error *err);
