/* Limits each caller to its permissions, workspaces and tenants. */
#pragma once
#include "lakesync/handlers/handlers.h"
#include "lakesync/http/callers.h"

/* `tenant` is NULL for the service's own. */
bool access_covers(const struct caller *caller, const char *tenant, const char *workspace_id);

/* Turns the service's own tenant into NULL. Workspaces given by name are checked once resolved. */
MUST_USE bool access_check_request(const struct app *app, const struct caller *caller,
                                   struct sync_request *request, struct error *err);

/* Its own jobs, and with read_all those that lie wholly within its workspaces and tenants. */
bool access_may_read(struct tx *tx, const struct caller *caller, const struct job *job);
bool access_may_cancel(const struct caller *caller, const struct job *job);
