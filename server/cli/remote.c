#include "lakesync/cli/remote.h"

#include "lakesync/cli/settings.h"

const char *remote_base_url(struct arena *arena, const char *server, const char *api_key,
                            struct error *err)
{
    struct url url;
    const char *base_url = settings_base_url(arena, server, &url);
    if (base_url && (!api_key || url_is_private(&url)))
        return base_url;
    error_format(err, ERROR_INVALID_REQUEST, "--server must be %s",
                 base_url ? "https, or http on loopback, to be sent LAKESYNC_API_KEY"
                          : "an http or https URL without a password or query");
    return NULL;
}

void remote_add_key(struct arena *arena, struct call *call, const char *api_key)
{
    if (api_key)
        call_add_header(arena, call, "Authorization", text_format(arena, "Bearer %s", api_key));
}

static bool is_passing_status(int status)
{
    return status == 408 || status == 429 || (status >= 500 && status != 501);
}

bool remote_refused(int status, const cJSON *body, struct error *err)
{
    const cJSON *refusal = json_get(body, "error");
    const char *message = json_text(refusal, "message");
    if (message && (status == 400 || status == 413))
        error_format(err, ERROR_INVALID_REQUEST, "%s", message);
    else
        error_format(err, ERROR_BAD_UPSTREAM_RESPONSE, "the service answered %d%s%s", status,
                     message ? ": " : "", text_or(message, ""));
    err->hint = status == 401
                    ? "Set LAKESYNC_API_KEY to a key that the service knows."
                    : text_or(json_text(refusal, "hint"), "Check the URL after --server.");
    err->fault = is_passing_status(status) ? FAULT_PASSING : FAULT_LASTING;
    return false;
}
