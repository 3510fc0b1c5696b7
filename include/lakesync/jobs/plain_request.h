/* A request in its plain spelling, as a job keeps it. */
#pragma once
#include "lakesync/jobs/request.h"

/* JSON from which request_parse gives the same request, but for its callback. Write it before the
 * default level of verify is applied. NULL if it would be over REQUEST_SIZE_MAX. */
const char *plain_request(struct arena *arena, const struct sync_request *request);
