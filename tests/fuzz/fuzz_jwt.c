/* Entra's tokens and key sets. The input stands in turn for each part, before base64 hides it. */
#include "driver.h"
#include "lakesync/base/id.h"
#include "lakesync/entra/claims.h"
#include "lakesync/entra/jwt.h"

#define HEADER "{\"alg\":\"RS256\",\"kid\":\"k\"}"
#define TENANT "0a0a0a0a-1111-4222-8333-444444444444"

static const char *make_token(struct arena *arena, const char *header, const char *claims)
{
    unsigned char signature[256];
    memset(signature, 's', sizeof signature);
    return text_format(arena, "%s.%s.%s", base64url_encode(arena, bytes_of(header)),
                       base64url_encode(arena, bytes_of(claims)),
                       base64url_encode(arena, (struct bytes){signature, sizeof signature}));
}

static void check_claims(struct arena *arena, const cJSON *claims)
{
    struct claim_rules rules = {.tenant_id = TENANT, .authority_url = "https://login.example"};
    LIST_ADD(arena, &rules.audiences, "api://lakesync");
    struct principal principal;
    struct error err;
    if (claims_check(arena, &rules, claims, clock_now_ms(&fixed_clock), &principal, &err))
        assert(guid_is_valid(principal.object_id) && json_get(claims, "exp") &&
               json_get(claims, "aud") && strstr(json_text(claims, "iss"), TENANT));
    else
        assert_presentable(&err);
}

static bool is_token(struct arena *arena, const char *text, struct jwt *out)
{
    struct error err;
    if (!jwt_parse(arena, text, out, &err)) {
        assert(err.code == ERROR_UNAUTHORIZED);
        assert_presentable(&err);
        return false;
    }
    assert(!text_is_empty(out->key_id) && cJSON_IsObject(out->claims));
    check_claims(arena, out->claims);
    return true;
}

void fuzz(struct arena *arena, char *input, size_t size)
{
    struct jwt jwt;
    is_token(arena, input, &jwt);
    is_token(arena, make_token(arena, HEADER, input), &jwt);
    if (is_token(arena, make_token(arena, input, "{}"), &jwt)) {
        struct error err;
        const cJSON *header = json_parse(arena, input, strlen(input), &err);
        assert(text_equal(json_text(header, "alg"), "RS256"));
    }

    assert(is_token(arena, make_token(arena, HEADER, "{}"), &jwt));
    struct jwks keys = jwks_parse(arena, input, size, TENANT);
    EACH(key, &keys)
        assert(!text_is_empty(key->id) && !jwt_is_signed_by(&jwt, key));
}
