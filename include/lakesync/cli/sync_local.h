/* The API without a socket: a transport that calls the handlers. */
#pragma once
#include "lakesync/handlers/handlers.h"

#define SYNC_LOCAL_CALLER "cli"

/* A call's URL is a path. A query is ignored, so no call is held: a job comes back as it stands.
 * The caller may do everything. */
struct transport sync_local_transport(struct app *app);
