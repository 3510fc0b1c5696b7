#include "lakesync/entra/credential.h"

#include <ctype.h>

#include "lakesync/base/secret_file.h"
#include "lakesync/base/text.h"
#include "lakesync/entra/certificate.h"

const char *const credential_kind_names[] = {
    "auto", "secret", "certificate", "workload", "managed", "azure-cli", "token", "vm", NULL};

static bool fetch_ready_token(const struct sign_in *sign_in, struct arena *arena, struct grant *out,
                              struct error *err)
{
    if (!text_equal(sign_in->scope, sign_in->settings->fabric_scope)) {
        error_format(
            err, ERROR_CREDENTIAL_REJECTED,
            "LAKESYNC_FABRIC_TOKEN is for Fabric's API alone, and this needs a token for %s",
            scope_resource(arena, sign_in->scope));
        err->hint = "Sign the service in as an application, a managed identity or the Azure CLI.";
        return false;
    }
    *out = (struct grant){.token = sign_in->settings->fabric_token, .expires_at_ms = TIME_NEVER};
    return true;
}

static const struct {
    credential_fetcher *fetch;
    bool is_application;
    const char *single_tenant_name; /* Set if it cannot cross tenants. */
} credentials[] = {
    [CREDENTIAL_SECRET] = {application_fetch_by_secret, .is_application = true},
    [CREDENTIAL_CERTIFICATE] = {application_fetch_by_certificate, .is_application = true},
    [CREDENTIAL_WORKLOAD] = {application_fetch_by_federation, .is_application = true},
    [CREDENTIAL_MANAGED] = {managed_fetch_from_platform,
                            .single_tenant_name = "a managed identity"},
    [CREDENTIAL_AZURE_CLI] = {azure_cli_fetch},
    [CREDENTIAL_TOKEN] = {fetch_ready_token, .single_tenant_name = "LAKESYNC_FABRIC_TOKEN"},
    [CREDENTIAL_VM] = {managed_fetch_from_vm, .single_tenant_name = "a managed identity"},
};

/* CREDENTIAL_AUTO if no variable points to any. */
static enum credential_kind detect(const struct credential_settings *settings)
{
    if (!text_is_empty(settings->fabric_token))
        return CREDENTIAL_TOKEN;
    if (!text_is_empty(settings->client_secret))
        return CREDENTIAL_SECRET;
    if (!text_is_empty(settings->certificate_path))
        return CREDENTIAL_CERTIFICATE;
    if (!text_is_empty(settings->federated_token_file))
        return CREDENTIAL_WORKLOAD;
    if (!text_is_empty(settings->identity_endpoint))
        return CREDENTIAL_MANAGED;
    return CREDENTIAL_AUTO;
}

static bool check_variables(const struct credential_settings *settings, enum credential_kind kind,
                            struct arena *arena, struct error *err)
{
    const struct {
        const char *name;
        const char *value;
        bool is_needed;
    } variables[] = {
        {"AZURE_TENANT_ID", settings->tenant_id, credentials[kind].is_application},
        {"AZURE_CLIENT_ID", settings->client_id, credentials[kind].is_application},
        {"AZURE_CLIENT_SECRET", settings->client_secret, kind == CREDENTIAL_SECRET},
        {"AZURE_CLIENT_CERTIFICATE_PATH", settings->certificate_path,
         kind == CREDENTIAL_CERTIFICATE},
        {"AZURE_FEDERATED_TOKEN_FILE", settings->federated_token_file, kind == CREDENTIAL_WORKLOAD},
        {"IDENTITY_ENDPOINT", settings->identity_endpoint, kind == CREDENTIAL_MANAGED},
        {"IDENTITY_HEADER", settings->identity_header, kind == CREDENTIAL_MANAGED},
        {"LAKESYNC_FABRIC_TOKEN", settings->fabric_token, kind == CREDENTIAL_TOKEN},
    };
    struct texts missing = {0};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (variables[i].is_needed && text_is_empty(variables[i].value))
            LIST_ADD(arena, &missing, variables[i].name);
    return missing.count == 0 ||
           FAIL(err, ERROR_CREDENTIAL_REJECTED, "to sign in with the %s credential, set %s",
                credential_kind_names[kind], texts_join(arena, &missing, " and "));
}

/* A tenant becomes a path segment or a program's argument, so it must not be ".." or "--x". */
static bool tenant_is_well_formed(const char *tenant)
{
    return text_is_empty(tenant) ||
           (isalnum((unsigned char)*tenant) && text_is_plain(tenant, "-."));
}

static bool check_values(const struct credential_settings *settings, enum credential_kind kind,
                         struct arena *arena, struct error *err)
{
    if (!tenant_is_well_formed(settings->tenant_id))
        return FAIL(err, ERROR_CREDENTIAL_REJECTED,
                    "AZURE_TENANT_ID must be a tenant's id or domain name");
    if (kind == CREDENTIAL_CERTIFICATE)
        return certificate_load(arena, settings->certificate_path, settings->certificate_password,
                                err) != NULL;
    if (kind == CREDENTIAL_WORKLOAD)
        return secret_file_read(arena, "AZURE_FEDERATED_TOKEN_FILE", settings->federated_token_file,
                                &(struct bytes){0}, err);
    if (kind == CREDENTIAL_MANAGED && text_has_control(settings->identity_header))
        return FAIL(err, ERROR_CREDENTIAL_REJECTED, "IDENTITY_HEADER holds a control character");
    if (kind == CREDENTIAL_TOKEN && !token_is_well_formed(settings->fabric_token))
        return FAIL(err, ERROR_CREDENTIAL_REJECTED,
                    "LAKESYNC_FABRIC_TOKEN must be the token alone, without \"Bearer\", quotes, "
                    "spaces or control characters");
    return true;
}

bool credential_choose(const struct credential_settings *settings, enum credential_kind *out_kind,
                       struct error *err)
{
    enum credential_kind kind =
        settings->kind == CREDENTIAL_AUTO ? detect(settings) : settings->kind;
    if (kind == CREDENTIAL_AUTO)
        return FAIL(err, ERROR_CREDENTIAL_REJECTED,
                    "no credential: set AZURE_TENANT_ID, AZURE_CLIENT_ID and one of "
                    "AZURE_CLIENT_SECRET, AZURE_CLIENT_CERTIFICATE_PATH and "
                    "AZURE_FEDERATED_TOKEN_FILE; or LAKESYNC_CREDENTIAL=azure-cli after \"az "
                    "login\"; or LAKESYNC_CREDENTIAL=vm for a virtual machine's managed identity; "
                    "or LAKESYNC_FABRIC_TOKEN for a quick try");
    struct arena *arena = arena_new();
    bool is_usable =
        check_variables(settings, kind, arena, err) && check_values(settings, kind, arena, err);
    arena_free(arena);
    *out_kind = kind;
    return is_usable;
}

static bool check_tenant(enum credential_kind kind, const struct sign_in *sign_in,
                         struct error *err)
{
    const char *tenant = sign_in->tenant;
    if (!tenant_is_well_formed(tenant))
        return FAIL(err, ERROR_CREDENTIAL_REJECTED,
                    "the tenant is neither an id nor a domain name");
    bool is_own = text_is_empty(tenant) || text_equal_nocase(tenant, sign_in->settings->tenant_id);
    if (is_own || !credentials[kind].single_tenant_name)
        return true;
    error_format(err, ERROR_CREDENTIAL_REJECTED,
                 "%s cannot cross tenants, and %s is not the service's AZURE_TENANT_ID",
                 credentials[kind].single_tenant_name, tenant);
    err->hint = "Leave tenant_id out. For other tenants, sign the service in as a multitenant "
                "application, with a secret, a certificate or workload identity.";
    return false;
}

bool credential_fetch(enum credential_kind kind, const struct sign_in *sign_in, struct arena *arena,
                      struct grant *out, struct error *err)
{
    return check_tenant(kind, sign_in, err) && credentials[kind].fetch(sign_in, arena, out, err);
}
