#include "lakesync/entra/jwt.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <string.h>

#include "lakesync/base/text.h"

enum { MODULUS_SIZE_MIN = 256, MODULUS_SIZE_MAX = 1024, EXPONENT_SIZE_MAX = 8 };

static bool decode(struct arena *arena, const char *text, struct bytes *out)
{
    return text_is_plain(text, "-_") && base64_decode(arena, text, out);
}

static const cJSON *decode_object(struct arena *arena, const char *text)
{
    struct bytes json;
    struct error ignored;
    if (!decode(arena, text, &json))
        return NULL;
    const cJSON *value = json_parse(arena, (const char *)json.data, json.size, &ignored);
    return cJSON_IsObject(value) ? value : NULL;
}

bool jwt_parse(struct arena *arena, const char *text, struct jwt *out, struct error *err)
{
    if (strlen(text) > JWT_SIZE_MAX)
        return FAIL(err, ERROR_UNAUTHORIZED, "The token is longer than %zu bytes.", JWT_SIZE_MAX);
    char *rest = text_copy(arena, text);
    const cJSON *header = decode_object(arena, strsep(&rest, "."));
    *out = (struct jwt){
        .key_id = json_text(header, "kid"),
        .claims = decode_object(arena, strsep(&rest, ".")),
    };
    if (!header || !out->claims || !decode(arena, rest, &out->signature))
        return FAIL(err, ERROR_UNAUTHORIZED, "The credential is neither a key nor a signed token.");
    if (!text_equal(json_text(header, "alg"), "RS256"))
        return FAIL(err, ERROR_UNAUTHORIZED, "The token is not signed with RS256.");
    if (text_is_empty(out->key_id) || json_get(header, "crit"))
        return FAIL(err, ERROR_UNAUTHORIZED, "The token's header needs a kid, and no crit.");
    size_t signed_size = strlen(text) - strlen(rest) - 1;
    out->signed_part = (struct bytes){arena_copy(arena, text, signed_size), signed_size};
    return true;
}

static bool may_sign_for(const cJSON *entry, const char *tenant_id)
{
    const char *issuer = json_text(entry, "issuer");
    return text_equal(json_text(entry, "kty"), "RSA") &&
           text_equal(text_or(json_text(entry, "use"), "sig"), "sig") &&
           text_equal(text_or(json_text(entry, "alg"), "RS256"), "RS256") &&
           (!issuer || strcasestr(issuer, "{tenantid}") || strcasestr(issuer, tenant_id));
}

static bool read_key(struct arena *arena, const cJSON *entry, struct jwk *out)
{
    out->id = json_text(entry, "kid");
    return out->id && decode(arena, json_text(entry, "n"), &out->modulus) &&
           decode(arena, json_text(entry, "e"), &out->exponent) &&
           out->modulus.size >= MODULUS_SIZE_MIN && out->modulus.size <= MODULUS_SIZE_MAX &&
           out->exponent.size <= EXPONENT_SIZE_MAX;
}

struct jwks jwks_parse(struct arena *arena, const char *text, size_t size, const char *tenant_id)
{
    struct jwks keys = {0};
    struct error ignored;
    const cJSON *entries = json_get(json_parse(arena, text, size, &ignored), "keys");
    JSON_EACH(entry, entries) {
        struct jwk key;
        if (may_sign_for(entry, tenant_id) && read_key(arena, entry, &key))
            LIST_ADD(arena, &keys, key);
    }
    return keys;
}

static EVP_PKEY *public_key_new(const struct jwk *key)
{
    BIGNUM *modulus = BN_bin2bn(key->modulus.data, (int)key->modulus.size, NULL);
    BIGNUM *exponent = BN_bin2bn(key->exponent.data, (int)key->exponent.size, NULL);
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    bool is_built = modulus && exponent && builder &&
                    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, modulus) &&
                    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, exponent);
    OSSL_PARAM *numbers = is_built ? OSSL_PARAM_BLD_to_param(builder) : NULL;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
    EVP_PKEY *public_key = NULL;
    if (numbers && context && EVP_PKEY_fromdata_init(context) == 1)
        EVP_PKEY_fromdata(context, &public_key, EVP_PKEY_PUBLIC_KEY, numbers);
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_free(numbers);
    OSSL_PARAM_BLD_free(builder);
    BN_free(exponent);
    BN_free(modulus);
    return public_key;
}

bool jwt_is_signed_by(const struct jwt *jwt, const struct jwk *key)
{
    EVP_PKEY *public_key = public_key_new(key);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool is_signed = public_key && context &&
                     EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, public_key) == 1 &&
                     EVP_DigestVerify(context, jwt->signature.data, jwt->signature.size,
                                      jwt->signed_part.data, jwt->signed_part.size) == 1;
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(public_key);
    ERR_clear_error(); /* Or this thread's next TLS call would report these errors. */
    return is_signed;
}
