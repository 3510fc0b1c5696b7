#include "lakesync/handlers/access.h"

#include "lakesync/store/job_search.h"

static bool covers_tenant(const struct caller *caller, const char *tenant)
{
    return caller->any_tenant || texts_contain(&caller->tenants, text_or(tenant, ""));
}

bool access_covers(const struct caller *caller, const char *tenant, const char *workspace_id)
{
    return covers_tenant(caller, tenant) &&
           (caller->any_workspace || texts_contain(&caller->workspaces, workspace_id));
}

bool access_check_permission(const struct caller *caller, enum permission permission,
                             struct error *err)
{
    return (caller->permissions & permission) ||
           FAIL(err, ERROR_FORBIDDEN, "the caller %s lacks the permission \"%s\"", caller->name,
                permission_names[__builtin_ctz(permission)]);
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
    if (!access_check_permission(caller, request->kind == REQUEST_WATCH ? ALLOW_WATCH : ALLOW_SYNC,
                                 err) ||
        !check_tenant(app, caller, request->tenant_id, err))
        return false;
    EACH(spec, &request->targets) {
        if (guid_is_valid(spec->workspace) &&
            !access_covers(caller, request->tenant_id, spec->workspace))
            return FAIL(err, ERROR_FORBIDDEN, "the caller %s may not use the workspace %s",
                        caller->name, spec->workspace);
        if (spec->recreate_tables && !access_check_permission(caller, ALLOW_RECREATE, err))
            return false;
        if (spec->create_test_tables && !access_check_permission(caller, ALLOW_TEST_TABLES, err))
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

bool access_load_job(struct tx *tx, const struct http_request *request, const char *id,
                     enum document_form form, struct job_view *out)
{
    bool takes_large = request->may_be_large || form == DOCUMENT_BRIEF;
    struct job_reader reader = {form, !takes_large, request->caller ? access_may_read : NULL,
                                request->caller};
    return job_load_for(tx, id, &reader, out);
}

const char *access_find_endpoint(struct tx *tx, const struct http_request *request,
                                 struct endpoint *out)
{
    const char *id = guid_normalize(tx->arena, request->id);
    struct texts keys = id ? endpoints_with_id(tx, id) : (struct texts){0};
    EACH(key, &keys) {
        *out = endpoint_load(tx, *key);
        if (access_covers(request->caller, out->tenant, out->ref.workspace_id))
            return *key;
    }
    return NULL;
}

bool access_may_use_watch(const struct caller *caller, const struct watch *watch)
{
    bool covers_all = covers_tenant(caller, watch->tenant) &&
                      (caller->any_workspace || watch->workspaces.count > 0);
    EACH(workspace, &watch->workspaces)
        covers_all = covers_all && access_covers(caller, watch->tenant, *workspace);
    return covers_all || text_equal(caller->name, watch->caller);
}
