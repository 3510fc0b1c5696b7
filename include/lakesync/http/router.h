/* Routes are data: 404, 405, access checks and body limits all come from one table. */
#pragma once
#include "lakesync/http/message.h"

enum access {
    ACCESS_OPEN,     /* Credentials are not looked at. */
    ACCESS_CALLER,   /* 401 without a valid credential. */
    ACCESS_OPTIONAL, /* The handler decides: a missing or wrong credential leaves `caller` NULL. */
};

struct route {
    const char *method;
    const char *pattern; /* Such as /jobs/{id}/result. */
    enum access access;
    http_handler *handle;
    size_t body_size_max;
};

struct routes {
    const struct route *items;
    size_t count;
};

/* Sets the request's `id`. Without a route: NULL, and the response is a 404 or a 405 with Allow. */
const struct route *router_find(const struct routes *routes, struct http_request *request,
                                struct http_response *response);
