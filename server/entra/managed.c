/* Managed identities: the host that the service runs on hands out the tokens. */
#include <string.h>

#include "lakesync/base/encoding.h"
#include "lakesync/base/text.h"
#include "lakesync/entra/credential.h"

#define VM_DEFAULT_URL "http://169.254.169.254"

/* These endpoints are local and speak plain HTTP: a proxy would see the token, or get its own. */
static struct call token_call(const struct sign_in *sign_in, struct arena *arena,
                              const char *endpoint, const char *api_version)
{
    struct buffer url = {.arena = arena};
    buffer_format(&url, "%s%capi-version=%s&resource=%s", endpoint,
                  strchr(endpoint, '?') ? '&' : '?', api_version,
                  url_encode(arena, scope_resource(arena, sign_in->scope)));
    if (!text_is_empty(sign_in->settings->client_id))
        buffer_format(&url, "&client_id=%s", url_encode(arena, sign_in->settings->client_id));
    return (struct call){.method = "GET", .url = url.data, .no_proxy = true};
}

bool managed_fetch_from_platform(const struct sign_in *sign_in, struct arena *arena,
                                 struct grant *out, struct error *err)
{
    const struct credential_settings *settings = sign_in->settings;
    struct call call = token_call(sign_in, arena, settings->identity_endpoint, "2019-08-01");
    call_add_header(arena, &call, "X-IDENTITY-HEADER", settings->identity_header);
    struct issuer platform = {
        .name = "the managed identity endpoint",
        .hint = "Assign the app a managed identity. Set AZURE_CLIENT_ID to the client id of a "
                "user-assigned one, and unset it for the system-assigned one.",
        .secret = settings->identity_header,
    };
    return grant_request(sign_in->transport, sign_in->clock, &platform, call, arena, out, err);
}

bool managed_fetch_from_vm(const struct sign_in *sign_in, struct arena *arena, struct grant *out,
                           struct error *err)
{
    const char *endpoint = text_format(arena, "%s/metadata/identity/oauth2/token",
                                       text_or(sign_in->settings->vm_url, VM_DEFAULT_URL));
    struct call call = token_call(sign_in, arena, endpoint, "2018-02-01");
    call_add_header(arena, &call, "Metadata", "true");
    struct issuer vm = {
        .name = "the virtual machine's identity endpoint",
        .hint = "Assign the virtual machine a managed identity. Set AZURE_CLIENT_ID to the client "
                "id of a user-assigned one, and unset it for the system-assigned one.",
        .restarts = true,
    };
    return grant_request(sign_in->transport, sign_in->clock, &vm, call, arena, out, err);
}
