/* Limits each caller to its permissions, workspaces and tenants. */
#pragma once
#include "lakesync/handlers/handlers.h"
#include "lakesync/http/callers.h"
#include "lakesync/jobs/watch.h"
#include "lakesync/store/endpoints.h"
#include "lakesync/store/jobs.h"

/* `tenant` is NULL for the service's own. */
bool access_covers(const struct caller *caller, const char *tenant, const char *workspace_id);

/* Turns the service's own tenant into NULL. Workspaces given by name are checked once resolved. */
MUST_USE bool access_check_request(const struct app *app, const struct caller *caller,
                                   struct sync_request *request, struct error *err);

/* Its own jobs, and with read_all those that lie wholly within its workspaces and tenants. */
bool access_may_read(struct tx *tx, const struct caller *caller, const struct job *job);
bool access_may_cancel(const struct caller *caller, const struct job *job);
MUST_USE bool access_check_permission(const struct caller *caller, enum permission permission,
                                      struct error *err);

/* Loads a job as the request's caller may see it. Off the threads for large work, a large job's
 * document is left NULL, unless it is a brief. */
MUST_USE bool access_load_job(struct tx *tx, const struct http_request *request, const char *id,
                              enum document_form form, struct job_view *out);
/* The key of the endpoint in the request's path. NULL if there is none that the caller may see. */
const char *access_find_endpoint(struct tx *tx, const struct http_request *request,
                                 struct endpoint *out);

/* Whether it is the caller's own, or lies wholly within the caller's workspaces. */
bool access_may_use_watch(const struct caller *caller, const struct watch *watch);
