/* Keeps pages on other origins from using a visitor's browser against the service. Each check
 * refuses with ERROR_FORBIDDEN. `public_url` may be NULL. */
#pragma once
#include "lakesync/http/message.h"

/* Refuses anything but a GET if a browser says that another origin asked for it. */
MUST_USE bool origin_check_sender(const struct http_request *request, const char *public_url,
                                  struct error *err);

/* Stops DNS rebinding against a service that needs no credential on loopback: Host must be a
 * loopback name or the host of `public_url`. */
MUST_USE bool origin_check_host(const struct http_request *request, const char *public_url,
                                struct error *err);
