#include "lakesync/http/callers.h"

#include <string.h>
#include <strings.h>

#include "lakesync/base/id.h"
#include "lakesync/entra/jwks_cache.h"
#include "lakesync/http/caller_config.h"

struct callers {
    struct arena *arena;
    struct caller_settings settings;
    struct caller_config config; /* Empty if no credential is needed. */
    struct caller anonymous;
    struct jwks_cache *jwks_cache; /* NULL unless tokens are accepted. */
};

static bool set_up_anonymous(struct callers *callers, struct error *err)
{
    bool is_trusted = callers->settings.on_loopback;
    if (!is_trusted && !callers->settings.allow_anonymous)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "LAKESYNC_LISTEN reaches beyond this machine, and no credential is set. Set "
                    "LAKESYNC_API_KEY or LAKESYNC_CALLERS, or LAKESYNC_ALLOW_ANONYMOUS=true to let "
                    "anyone sync.");
    callers->anonymous = (struct caller){
        .name = ANONYMOUS_NAME,
        .permissions = is_trusted ? ALLOW_EVERYTHING : ALLOW_SYNC | ALLOW_READ_ALL,
        .any_workspace = true,
        .any_tenant = is_trusted,
    };
    LIST_ADD(callers->arena, &callers->anonymous.tenants, "");
    return true;
}

static bool set_up_tokens(struct callers *callers, struct error *err)
{
    struct claim_rules *rules = &callers->settings.entra;
    bool are_expected = false;
    EACH(credential, &callers->config)
        are_expected = are_expected || credential->kind != CALLER_KEY;
    if (are_expected != (rules->audiences.count > 0))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "Entra tokens need both LAKESYNC_AUDIENCE and, in LAKESYNC_CALLERS, a caller "
                    "with entra_object_id or entra_role.");
    if (!are_expected)
        return true;
    rules->tenant_id = guid_normalize(callers->arena, rules->tenant_id);
    if (!rules->tenant_id)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "LAKESYNC_AUDIENCE needs AZURE_TENANT_ID, as an id rather than a domain.");
    callers->jwks_cache = jwks_cache_new(rules->authority_url, rules->tenant_id,
                                         callers->settings.transport, callers->settings.clock);
    return true;
}

struct callers *callers_new(const struct caller_settings *settings, struct error *err)
{
    struct arena *arena = arena_new();
    struct callers *callers = arena_alloc(arena, sizeof *callers);
    *callers = (struct callers){.arena = arena, .settings = *settings};
    if (caller_config_read(arena, settings, &callers->config, err) && set_up_tokens(callers, err) &&
        (callers->config.count > 0 || set_up_anonymous(callers, err)))
        return callers;
    callers_free(callers);
    return NULL;
}

void callers_free(struct callers *callers)
{
    if (!callers)
        return;
    jwks_cache_free(callers->jwks_cache);
    arena_free(callers->arena);
}

bool callers_trust_loopback(const struct callers *callers)
{
    return callers->config.count == 0 && callers->settings.on_loopback;
}

/* What follows `scheme` in the Authorization header, or NULL. */
static const char *authorization_of(const struct http_request *request, const char *scheme)
{
    const char *value = headers_get(&request->headers, "Authorization");
    size_t size = strlen(scheme);
    if (!value || strncasecmp(value, scheme, size) != 0 || value[size] != ' ')
        return NULL;
    return text_trim(request->arena, value + size);
}

static const char *basic_password(const struct http_request *request)
{
    const char *encoded = authorization_of(request, "Basic");
    struct bytes pair;
    if (!encoded || !base64_decode(request->arena, encoded, &pair) ||
        memchr(pair.data, '\0', pair.size))
        return NULL;
    const char *colon = strchr((const char *)pair.data, ':');
    return colon ? colon + 1 : NULL;
}

static const struct caller *identify_by_key(const struct callers *callers,
                                            const struct http_request *request, const char *bearer)
{
    const char *header = headers_get(&request->headers, "X-API-Key");
    const char *places[] = {bearer, text_trim(request->arena, header), basic_password(request)};
    struct texts keys = {places, 0};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (places[i])
            places[keys.count++] = places[i];
    return caller_config_find(request->arena, &callers->config, CALLER_KEY, &keys);
}

/* The claims come first, so that a token meant for someone else costs no fetch. */
static bool check_token(const struct callers *callers, const struct http_request *request,
                        const char *token, struct principal *out, struct error *err)
{
    struct arena *arena = request->arena;
    int64_t now_ms = clock_now_ms(callers->settings.clock);
    struct jwt jwt;
    struct jwk key;
    return jwt_parse(arena, token, &jwt, err) &&
           claims_check(arena, &callers->settings.entra, jwt.claims, now_ms, out, err) &&
           jwks_cache_find(callers->jwks_cache, arena, jwt.key_id, request->may_block, &key, err) &&
           (jwt_is_signed_by(&jwt, &key) ||
            FAIL(err, ERROR_UNAUTHORIZED, "The token's signature is wrong."));
}

static const struct caller *identify_by_token(const struct callers *callers,
                                              const struct http_request *request, const char *token,
                                              struct error *err)
{
    struct principal principal;
    if (!check_token(callers, request, token, &principal, err)) {
        if (err->code == ERROR_UNAUTHORIZED)
            err->hint = "Send a key, or a fresh Entra token for this service's LAKESYNC_AUDIENCE.";
        return NULL;
    }
    const struct texts ids = {&principal.object_id, 1};
    const struct caller *caller =
        caller_config_find(request->arena, &callers->config, CALLER_OBJECT_ID, &ids);
    if (!caller)
        caller =
            caller_config_find(request->arena, &callers->config, CALLER_ROLE, &principal.roles);
    if (!caller)
        error_format(err, ERROR_FORBIDDEN,
                     "The token is valid, but no caller has its object id %s or one of its roles.",
                     principal.object_id);
    return caller;
}

const struct caller *callers_identify(const struct callers *callers,
                                      const struct http_request *request, struct error *err)
{
    if (callers->config.count == 0)
        return &callers->anonymous;
    const char *bearer = authorization_of(request, "Bearer");
    const struct caller *caller = identify_by_key(callers, request, bearer);
    if (caller)
        return caller;
    if (bearer && callers->jwks_cache)
        return identify_by_token(callers, request, bearer, err);
    error_format(err, ERROR_UNAUTHORIZED, "The credential is missing or wrong.");
    return NULL;
}

static bool may_watch(const struct caller *caller, const char *name, const char *tenant)
{
    return text_equal(caller->name, name) && (caller->permissions & ALLOW_WATCH) &&
           (caller->any_tenant || texts_contain(&caller->tenants, text_or(tenant, "")));
}

bool callers_may_watch(const void *self, struct arena *arena, const char *name, const char *tenant,
                       struct texts *out_workspaces)
{
    const struct callers *callers = self;
    if (callers->config.count == 0)
        return may_watch(&callers->anonymous, name, tenant);
    EACH(credential, &callers->config) {
        const struct caller *caller = credential->caller;
        if (!may_watch(caller, name, tenant))
            continue;
        if (caller->any_workspace) {
            *out_workspaces = (struct texts){0};
            return true;
        }
        EACH(workspace, &caller->workspaces)
            LIST_ADD(arena, out_workspaces, *workspace);
    }
    return out_workspaces->count > 0;
}
