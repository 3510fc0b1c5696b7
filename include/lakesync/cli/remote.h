/* Calling the service that --server names. */
#pragma once
#include "lakesync/base/json.h"
#include "lakesync/base/transport.h"

/* The URL without its final slashes. NULL if it is none, or if `api_key` could be overheard. */
MUST_USE const char *remote_base_url(struct arena *arena, const char *server, const char *api_key,
                                     struct error *err);
/* Does nothing without a key. */
void remote_add_key(struct arena *arena, struct call *call, const char *api_key);

/* For an answer with an error's status. A refusal of what was asked is ERROR_INVALID_REQUEST, and
 * one that may pass is FAULT_PASSING. The hint may lie in `body`. Always false. */
bool remote_refused(int status, const cJSON *body, struct error *err);
