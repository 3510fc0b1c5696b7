#include "lakesync/entra/refusal.h"

#include <ctype.h>
#include <string.h>

#include "lakesync/base/encoding.h"
#include "lakesync/base/id.h"
#include "lakesync/base/json.h"
#include "lakesync/base/text.h"
#include "lakesync/base/time.h"

#define THROTTLE_DEFAULT_MS (10 * SECOND_MS)

enum {
    ERROR_TEXT_SIZE_MAX = 2048,
    MATCH_SIZE_MIN = 12, /* A shorter match with a secret may be chance. */
};

#define HINT_TENANT "Check AZURE_TENANT_ID, or the request's tenant_id: Entra has no such tenant."
#define HINT_SCOPE \
    "Check LAKESYNC_FABRIC_SCOPE, and that AZURE_AUTHORITY_HOST is in the same cloud."
#define HINT_FEDERATION                                                                     \
    "Give the application a federated credential with this workload's issuer, subject and " \
    "audience. A new one takes a few minutes to work."
#define HINT_LOGIN "The Azure CLI's sign-in is no longer enough. Run \"az login\" again."

static const struct {
    const char *code;
    const char *hint;
} hints[] = {
    {"AADSTS7000215", "AZURE_CLIENT_SECRET is wrong. It must be the secret's value, not its id."},
    {"AADSTS7000222", "The client secret has expired. Add a new one to the app registration, and "
                      "put its value in AZURE_CLIENT_SECRET."},
    {"AADSTS7000218", "Entra received no secret or assertion. Check the credential's variables."},
    {"AADSTS7000112", "The application is disabled. Have an administrator enable it in Entra."},
    {"AADSTS700016", "Check AZURE_CLIENT_ID and the tenant. In another tenant the application "
                     "must be multitenant, and an administrator there must consent to it."},
    {"AADSTS7000229", "The application has no service principal in that tenant. Have an "
                      "administrator there consent to it."},
    {"AADSTS90002", HINT_TENANT},
    {"AADSTS900023", HINT_TENANT},
    {"AADSTS70011", HINT_SCOPE},
    {"AADSTS500011", HINT_SCOPE},
    {"AADSTS700027", "Upload the certificate of AZURE_CLIENT_CERTIFICATE_PATH to the app "
                     "registration, and check that it has not expired."},
    {"AADSTS50027", "The assertion is not a valid JWT. Check the file that "
                    "AZURE_FEDERATED_TOKEN_FILE or AZURE_CLIENT_CERTIFICATE_PATH names."},
    {"AADSTS700024", "The assertion is out of date. Check this machine's clock, and that "
                     "AZURE_FEDERATED_TOKEN_FILE, if it is used, is being renewed."},
    {"AADSTS70021", HINT_FEDERATION},
    {"AADSTS700211", HINT_FEDERATION},
    {"AADSTS700212", HINT_FEDERATION},
    {"AADSTS700213", HINT_FEDERATION},
    {"AADSTS53003",
     "A Conditional Access policy blocks this sign-in. Entra's sign-in log names it."},
    {"AADSTS50076", HINT_LOGIN},
    {"AADSTS700082", HINT_LOGIN},
};

static const char *hint_for(const char *code, const char *otherwise)
{
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        if (text_equal(hints[i].code, code))
            return hints[i].hint;
    return otherwise;
}

/* How many bytes at the start of `text` are also found together in `secret`. */
static size_t match_size(const char *text, const char *secret, size_t secret_size)
{
    size_t size = 0;
    while (text[size] && memmem(secret, secret_size, text, size + 1))
        size++;
    return size;
}

const char *refusal_redact(struct arena *arena, const char *text, const char *secret)
{
    struct buffer clean = {.arena = arena};
    size_t secret_size = strlen(secret);
    while (*text) {
        size_t size = match_size(text, secret, secret_size);
        bool is_echo = size >= MATCH_SIZE_MIN || size == secret_size;
        if (is_echo)
            buffer_add_text(&clean, "[hidden]");
        else
            buffer_add(&clean, text, 1);
        text += is_echo ? size : 1;
    }
    return buffer_text(&clean);
}

/* The first line of the text, with the secret redacted. Later lines only repeat ids and times. */
static const char *quote(struct arena *arena, const char *error_text, const char *secret)
{
    const char *clean = text_clip(arena, text_or(error_text, ""), ERROR_TEXT_SIZE_MAX);
    if (!text_is_empty(secret))
        clean =
            refusal_redact(arena, refusal_redact(arena, clean, secret), url_encode(arena, secret));
    char *line = text_trim(arena, clean);
    line[strcspn(line, "\r\n")] = '\0';
    for (char *at = line; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = ' ';
    return line;
}

/* The first AADSTS code in the text, or NULL. */
static const char *find_code(struct arena *arena, const char *text)
{
    const char *start = strstr(text, "AADSTS");
    size_t prefix_size = strlen("AADSTS");
    size_t digits = start ? strspn(start + prefix_size, "0123456789") : 0;
    return digits > 0 ? arena_copy(arena, start, prefix_size + digits) : NULL;
}

bool refusal_from_text(struct arena *arena, const struct issuer *issuer, const char *error_text,
                       struct error *err)
{
    const char *line = quote(arena, error_text, issuer->secret);
    const char *code = find_code(arena, line);
    error_format(err, ERROR_CREDENTIAL_REJECTED, "no token from %s: %s", issuer->name,
                 text_or(line, "it gave no reason"));
    err->hint = hint_for(code, issuer->hint);
    text_store(err->cause, sizeof err->cause, code);
    return false;
}

static enum fault classify(const struct issuer *issuer, int status)
{
    if (status == 429)
        return FAULT_THROTTLED;
    bool is_restarting = issuer->restarts && (status == 404 || status == 410);
    return status >= 500 || status == 408 || is_restarting ? FAULT_PASSING : FAULT_LASTING;
}

/* Only known members are quoted: a proxy's error page may hold anything. */
static const char *describe(struct arena *arena, int status, const cJSON *body)
{
    static const char *const members[] = {"error_description", "message", "error"};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (!text_is_empty(json_text(body, members[i])))
            return text_format(arena, "HTTP %d, %s", status, json_text(body, members[i]));
    return text_format(arena, "HTTP %d", status);
}

bool refusal_from_reply(struct arena *arena, const struct issuer *issuer, const struct reply *reply,
                        int64_t now_ms, struct error *err)
{
    const cJSON *body = json_parse(arena, reply->body, reply->body_size, err);
    refusal_from_text(arena, issuer, describe(arena, reply->status, body), err);
    text_store(err->request_id, sizeof err->request_id,
               guid_normalize(arena, json_text(body, "trace_id")));
    err->fault = classify(issuer, reply->status);
    if (err->fault == FAULT_LASTING)
        return false;
    err->code = ERROR_BAD_UPSTREAM_RESPONSE;
    err->hint = "Signing in is failing or throttled for now. Sync again later.";
    if (reply->retry_after_ms > 0)
        err->retry_at_ms = now_ms + reply->retry_after_ms;
    else if (err->fault == FAULT_THROTTLED)
        err->retry_at_ms = now_ms + THROTTLE_DEFAULT_MS;
    return false;
}
