#include "lakesync/http/callers.h"

#include <string.h>
#include <strings.h>

#include "lakesync/base/encoding.h"

enum {
    KEY_LENGTH_MIN = 16,
    ALLOW_EVERYTHING =
        ALLOW_SYNC | ALLOW_RECREATE | ALLOW_TEST_TABLES | ALLOW_READ_ALL | ALLOW_CANCEL_ALL,
};

struct callers {
    struct arena *arena;
    const char *key; /* NULL if no credential is needed. */
    struct caller caller;
};

static bool check_settings(const struct caller_settings *settings, struct error *err)
{
    const char *key = settings->api_key;
    if (key && utf8_length(key) < KEY_LENGTH_MIN)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "LAKESYNC_API_KEY must have at least %d characters. Make one with: openssl "
                    "rand -hex 32",
                    KEY_LENGTH_MIN);
    if (key && (text_has_control(key) || key[0] == ' ' || key[strlen(key) - 1] == ' '))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "LAKESYNC_API_KEY has a control character, or a space at one end, so no "
                    "header can carry it.");
    if (!key && !settings->on_loopback && !settings->allow_anonymous)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "LAKESYNC_LISTEN reaches beyond this machine, and no credential is set. Set "
                    "LAKESYNC_API_KEY, or LAKESYNC_ALLOW_ANONYMOUS=true to let anyone sync.");
    return true;
}

struct callers *callers_new(const struct caller_settings *settings, struct error *err)
{
    if (!check_settings(settings, err))
        return NULL;
    struct arena *arena = arena_new();
    struct callers *callers = arena_alloc(arena, sizeof *callers);
    bool is_trusted = settings->api_key || settings->on_loopback;
    *callers = (struct callers){
        .arena = arena,
        .key = text_copy(arena, settings->api_key),
        .caller = {.name = settings->api_key ? "admin" : "anonymous",
                   .permissions = is_trusted ? ALLOW_EVERYTHING : ALLOW_SYNC | ALLOW_READ_ALL,
                   .any_workspace = true,
                   .any_tenant = is_trusted},
    };
    if (!is_trusted)
        LIST_ADD(arena, &callers->caller.tenants, "");
    return callers;
}

void callers_free(struct callers *callers)
{
    if (callers)
        arena_free(callers->arena);
}

/* What follows `scheme` in the Authorization header, or NULL. */
static const char *credential_of(const struct http_request *request, const char *scheme)
{
    const char *value = headers_get(&request->headers, "Authorization");
    size_t size = strlen(scheme);
    if (!value || strncasecmp(value, scheme, size) != 0 || value[size] != ' ')
        return NULL;
    return text_trim(request->arena, value + size);
}

static const char *basic_password(const struct http_request *request)
{
    const char *encoded = credential_of(request, "Basic");
    struct bytes pair;
    if (!encoded || !base64_decode(request->arena, encoded, &pair) ||
        memchr(pair.data, '\0', pair.size))
        return NULL;
    const char *colon = strchr((const char *)pair.data, ':');
    return colon ? colon + 1 : NULL;
}

static bool presents_key(const struct http_request *request, const char *key)
{
    const char *header = headers_get(&request->headers, "X-API-Key");
    return secret_equal(key, credential_of(request, "Bearer")) ||
           secret_equal(key, text_trim(request->arena, header)) ||
           secret_equal(key, basic_password(request));
}

const struct caller *callers_identify(const struct callers *callers,
                                      const struct http_request *request)
{
    return !callers->key || presents_key(request, callers->key) ? &callers->caller : NULL;
}
