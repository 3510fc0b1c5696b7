#include "lakesync/handlers/access.h"

#include "lakesync/store/jobs.h"

static bool covers_tenant(const struct caller *caller, const char *tenant)
{
    return caller->any_tenant || texts_contain(&caller->tenants, text_or(tenant, ""));
}

bool access_covers(const struct caller *caller, const char *tenant, const char *workspace_id)
{
    return covers_tenant(caller, tenant) &&
           (caller->any_workspace || texts_contain(&caller->workspaces, workspace_id));
}

static bool check_permission(const struct caller *caller, enum permission permission,
                             const char *name, struct error *err)
{
    return (caller->permissions & permission) ||
           FAIL(err, ERROR_FORBIDDEN, "the caller %s lacks the permission \"%s\"", caller->name,
                name);
}

static bool check_tenant(const struct app *app, const struct caller *caller, const char *tenant,
                         struct error *err)
{
    if (tenant && !texts_contain(&app->other_tenants, tenant)) {
        error_format(err, ERROR_FORBIDDEN,
                     "tenant_id %s is not a tenant that this service works for", tenant);
        err->hint = "Leave tenant_id out, or have the operator add it to LAKESYNC_TENANTS.";
        return false;
    }
    return covers_tenant(caller, tenant) ||
           FAIL(err, ERROR_FORBIDDEN, "the caller %s may not use the tenant %s", caller->name,
                text_or(tenant, "of the service itself"));
}

bool access_check_request(const struct app *app, const struct caller *caller,
                          struct sync_request *request, struct error *err)
{
    if (text_equal_nocase(request->tenant_id, app->own_tenant))
        request->tenant_id = NULL;
    if (!check_permission(caller, ALLOW_SYNC, "sync", err) ||
        !check_tenant(app, caller, request->tenant_id, err))
        return false;
    EACH(spec, &request->targets) {
        if (guid_is_valid(spec->workspace) &&
            !access_covers(caller, request->tenant_id, spec->workspace))
            return FAIL(err, ERROR_FORBIDDEN, "the caller %s may not use the workspace %s",
                        caller->name, spec->workspace);
        if (spec->recreate_tables && !check_permission(caller, ALLOW_RECREATE, "recreate", err))
            return false;
        if (spec->create_test_tables &&
            !check_permission(caller, ALLOW_TEST_TABLES, "test_tables", err))
            return false;
    }
    return true;
}

bool access_may_read(struct tx *tx, const struct caller *caller, const struct job *job)
{
    if (text_equal(caller->name, job->caller))
        return true;
    if (!(caller->permissions & ALLOW_READ_ALL) || !covers_tenant(caller, job->tenant))
        return false;
    struct texts workspaces =
        caller->any_workspace ? (struct texts){0} : job_workspaces(tx, job->id);
    EACH(workspace, &workspaces)
        if (!access_covers(caller, job->tenant, *workspace))
            return false;
    return true;
}

bool access_may_cancel(const struct caller *caller, const struct job *job)
{
    return text_equal(caller->name, job->caller) || (caller->permissions & ALLOW_CANCEL_ALL);
}
