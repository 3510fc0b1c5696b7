#include "lakesync/entra/claims.h"

#include "lakesync/base/id.h"
#include "lakesync/base/time.h"

#define SKEW_MS (5 * MINUTE_MS)
#define SECONDS_MAX ((int64_t)1 << 40)

static bool is_own_issuer(struct arena *arena, const struct claim_rules *rules, const char *issuer)
{
    const char *tenant = rules->tenant_id;
    return text_equal(issuer, text_format(arena, "https://sts.windows.net/%s/", tenant)) ||
           text_equal(issuer,
                      text_format(arena, "https://login.microsoftonline.com/%s/v2.0", tenant)) ||
           text_equal(issuer, text_format(arena, "%s/%s/v2.0", rules->authority_url, tenant));
}

static bool is_own_audience(const struct claim_rules *rules, const char *audience)
{
    EACH(own, &rules->audiences)
        if (text_equal_nocase(*own, audience))
            return true;
    return false;
}

static bool check_times(const cJSON *claims, int64_t now_ms, struct error *err)
{
    int64_t starts_at = 0;
    int64_t ends_at = 0;
    const cJSON *start = json_get(claims, "nbf");
    if (!json_to_integer(json_get(claims, "exp"), 0, SECONDS_MAX, &ends_at) ||
        (start && !json_to_integer(start, 0, SECONDS_MAX, &starts_at)))
        return FAIL(err, ERROR_UNAUTHORIZED, "The token's exp or nbf is not a time.");
    if (now_ms >= ends_at * SECOND_MS + SKEW_MS)
        return FAIL(err, ERROR_UNAUTHORIZED, "The token has expired.");
    if (now_ms < starts_at * SECOND_MS - SKEW_MS)
        return FAIL(err, ERROR_UNAUTHORIZED, "The token is not valid yet.");
    return true;
}

static bool read_principal(struct arena *arena, const cJSON *claims, struct principal *out,
                           struct error *err)
{
    *out = (struct principal){.object_id = guid_normalize(arena, json_text(claims, "oid"))};
    const cJSON *roles = json_get(claims, "roles");
    JSON_EACH(role, cJSON_IsArray(roles) ? roles : NULL)
        if (cJSON_IsString(role))
            LIST_ADD(arena, &out->roles, role->valuestring);
    return out->object_id || FAIL(err, ERROR_UNAUTHORIZED, "The token has no oid.");
}

bool claims_check(struct arena *arena, const struct claim_rules *rules, const cJSON *claims,
                  int64_t now_ms, struct principal *out, struct error *err)
{
    if (!text_equal(json_text(claims, "tid"), rules->tenant_id))
        return FAIL(err, ERROR_UNAUTHORIZED, "The token's tid is not the service's own tenant.");
    if (!is_own_issuer(arena, rules, json_text(claims, "iss")))
        return FAIL(err, ERROR_UNAUTHORIZED, "The token's iss is not the service's own tenant.");
    if (!is_own_audience(rules, json_text(claims, "aud")))
        return FAIL(err, ERROR_UNAUTHORIZED, "The token's aud is not in LAKESYNC_AUDIENCE.");
    return check_times(claims, now_ms, err) && read_principal(arena, claims, out, err);
}
