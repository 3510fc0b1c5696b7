/* Signing in as an app registration: OAuth's client credentials grant, with a secret or an
 * assertion. */
#include "lakesync/base/secret_file.h"
#include "lakesync/base/text.h"
#include "lakesync/entra/certificate.h"
#include "lakesync/entra/credential.h"

/* The form fields up to the value of the secret or the assertion. */
#define SECRET_FIELD "client_secret="
#define ASSERTION_FIELD                                                                      \
    "client_assertion_type=urn%3Aietf%3Aparams%3Aoauth%3Aclient-assertion-type%3Ajwt-bearer" \
    "&client_assertion="

static const char *token_url(const struct sign_in *sign_in, struct arena *arena)
{
    return text_format(arena, "%s/%s/oauth2/v2.0/token", sign_in->settings->authority_url,
                       sign_in->tenant);
}

static bool exchange(const struct sign_in *sign_in, const char *field, const char *credential,
                     struct arena *arena, struct grant *out, struct error *err)
{
    struct call call = {.method = "POST", .url = token_url(sign_in, arena)};
    call_set_body(arena, &call, "application/x-www-form-urlencoded",
                  text_format(arena, "grant_type=client_credentials&client_id=%s&scope=%s&%s%s",
                              url_encode(arena, sign_in->settings->client_id),
                              url_encode(arena, sign_in->scope), field,
                              url_encode(arena, credential)));
    struct issuer entra = {
        .name = "Entra",
        .hint = "Check AZURE_TENANT_ID, AZURE_CLIENT_ID, AZURE_AUTHORITY_HOST and the credential "
                "against the app registration in Entra.",
        .secret = credential,
    };
    return grant_request(sign_in->transport, sign_in->clock, &entra, call, arena, out, err);
}

bool application_fetch_by_secret(const struct sign_in *sign_in, struct arena *arena,
                                 struct grant *out, struct error *err)
{
    return exchange(sign_in, SECRET_FIELD, sign_in->settings->client_secret, arena, out, err);
}

bool application_fetch_by_certificate(const struct sign_in *sign_in, struct arena *arena,
                                      struct grant *out, struct error *err)
{
    const struct credential_settings *settings = sign_in->settings;
    const struct certificate *certificate =
        certificate_load(arena, settings->certificate_path, settings->certificate_password, err);
    if (!certificate)
        return false;
    const char *assertion =
        certificate_assert(arena, certificate, settings->client_id, token_url(sign_in, arena),
                           clock_now_ms(sign_in->clock), err);
    return assertion && exchange(sign_in, ASSERTION_FIELD, assertion, arena, out, err);
}

bool application_fetch_by_federation(const struct sign_in *sign_in, struct arena *arena,
                                     struct grant *out, struct error *err)
{
    struct bytes file;
    if (!secret_file_read(arena, "AZURE_FEDERATED_TOKEN_FILE",
                          sign_in->settings->federated_token_file, &file, err))
        return false;
    const char *assertion = text_trim(arena, (const char *)file.data);
    return exchange(sign_in, ASSERTION_FIELD, assertion, arena, out, err);
}
