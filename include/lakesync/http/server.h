/* The libmicrohttpd adapter. One thread runs every connection and never blocks. */
#pragma once
#include "lakesync/http/callers.h"
#include "lakesync/http/router.h"

struct listen_address {
    const char *host; /* An IPv4 address, an IPv6 address in brackets, or localhost. */
    int port;         /* 0 picks a free one. */
};

MUST_USE bool listen_address_parse(struct arena *arena, const char *text,
                                   struct listen_address *out);

/* What these point to must outlive the server. */
struct http_settings {
    struct listen_address listen;
    const char *public_url;     /* Without a final slash; NULL to go by each request's Host. */
    int64_t request_timeout_ms; /* For a whole request to arrive. */
    struct routes routes;
    struct callers *callers;
    void *app;
};

struct http_server;

/* Binds the address. NULL on failure. */
MUST_USE struct http_server *http_server_open(const struct http_settings *settings,
                                              struct error *err);
void http_server_close(struct http_server *server);

/* HOST:PORT, as bound. */
const char *http_server_address(const struct http_server *server);

/* Serves on this thread until `stop_fd` is readable. Then it stops accepting, ends every wait, and
 * returns when the answers are out, or after a few seconds. */
void http_server_run(struct http_server *server, int stop_fd);

/* Resumes the requests parked on `key`, or all of them for NULL. From any thread, until close. */
void http_server_notify(struct http_server *server, const char *key);
