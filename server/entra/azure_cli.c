/* Signing in as whoever ran "az login". */
#include <string.h>

#include "lakesync/entra/credential.h"
#include "lakesync/entra/subprocess.h"

static const struct issuer azure_cli = {
    .name = "the Azure CLI",
    .hint = "Install the Azure CLI on the service's PATH, and run \"az login\" as its user.",
};

static struct subprocess_result run_az(const struct sign_in *sign_in, struct arena *arena)
{
    const char *resource = scope_resource(arena, sign_in->scope);
    const char *tenant_flag = text_is_empty(sign_in->tenant) ? NULL : "--tenant";
    const char *const arguments[] = {
        "az",         "account", "get-access-token", "--output",      "json",
        "--resource", resource,  tenant_flag,        sign_in->tenant, NULL};
    return subprocess_run(arena, &(struct subprocess){.arguments = arguments,
                                                      .timeout_ms = GRANT_TIMEOUT_MS,
                                                      .output_size_max = GRANT_ANSWER_SIZE_MAX});
}

/* Warnings may come before the line that says why it failed. */
static const char *error_line(struct buffer *errors)
{
    return text_or(strstr(buffer_text(errors), "ERROR:"), buffer_text(errors));
}

bool azure_cli_fetch(const struct sign_in *sign_in, struct arena *arena, struct grant *out,
                     struct error *err)
{
    int64_t asked_at_ms = clock_now_ms(sign_in->clock);
    struct subprocess_result az = run_az(sign_in, arena);
    switch (az.end) {
    case SUBPROCESS_SUCCEEDED:
        if (grant_parse(arena, buffer_text(&az.output), az.output.size, asked_at_ms, out, err))
            return true;
        break;
    case SUBPROCESS_FAILED:
        return refusal_from_text(arena, &azure_cli, error_line(&az.errors), err);
    case SUBPROCESS_NOT_STARTED:
        error_format(err, ERROR_CREDENTIAL_REJECTED, "cannot run az: %s",
                     strerrordesc_np(az.start_errno));
        break;
    case SUBPROCESS_TIMED_OUT:
        error_format(err, ERROR_BAD_UPSTREAM_RESPONSE, "az did not answer in time");
        err->fault = FAULT_PASSING;
        break;
    case SUBPROCESS_OUTPUT_TOO_LARGE:
        error_format(err, ERROR_CREDENTIAL_REJECTED, "az wrote far more than a token");
        break;
    }
    error_prefix(err, "no token from %s", azure_cli.name);
    err->hint = azure_cli.hint;
    return false;
}
