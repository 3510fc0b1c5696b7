/* Keeps pages on other origins from using a visitor's browser against the service. Each check
 * refuses with ERROR_FORBIDDEN. `public_url` may be NULL. */
#pragma once
#include "lakesync/http/message.h"

/* Refuses anything but a GET if a browser says that another origin asked for it. */
MUST_USE bool origin_check_sender(const struct http_request *request, const char *public_url,
                                  struct error *err);

/* For a service that trusts whoever reaches loopback. A page can point its own name there and so
 * pass for the same origin, but that name then shows in Host. */
MUST_USE bool origin_check_host(const struct http_request *request, const char *public_url,
                                struct error *err);
