/* The libcurl adapter: a transport for any number of threads. It always verifies TLS, follows no
 * redirect, and keeps connections for reuse. */
#pragma once
#include "lakesync/base/transport.h"

struct client;

/* `ca_file` is NULL for the system's roots, and must outlive the client. */
MUST_USE struct client *client_new(const char *ca_file);
void client_free(struct client *client);

struct transport client_transport(struct client *client);

/* Makes every call, running or still to come, fail at once with a passing fault. */
void client_interrupt(struct client *client);
