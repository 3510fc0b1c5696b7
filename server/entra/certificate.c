#include "lakesync/entra/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/rsa.h>
#include <string.h>

#include "lakesync/base/id.h"
#include "lakesync/base/json.h"
#include "lakesync/base/secret_file.h"
#include "lakesync/base/text.h"
#include "lakesync/base/time.h"

#define ASSERTION_LIFE_MS (10 * MINUTE_MS)

struct certificate {
    X509 *x509;
    EVP_PKEY *key;
};

static void release_certificate(void *object)
{
    struct certificate *certificate = object;
    X509_free(certificate->x509);
    EVP_PKEY_free(certificate->key);
}

/* Key and chain come in any order. Given a password, even "", OpenSSL never prompts for one. */
static void read_pem(BIO *source, char *password, struct certificate *out)
{
    out->key = PEM_read_bio_PrivateKey(source, NULL, NULL, password);
    if (!out->key || BIO_reset(source) <= 0)
        return;
    while ((out->x509 = PEM_read_bio_X509(source, NULL, NULL, password)) &&
           X509_check_private_key(out->x509, out->key) != 1)
        X509_free(out->x509);
}

static void read_pkcs12(BIO *source, const char *password, struct certificate *out)
{
    PKCS12 *archive = d2i_PKCS12_bio(source, NULL);
    if (archive)
        PKCS12_parse(archive, password, &out->key, &out->x509, NULL);
    PKCS12_free(archive);
}

/* Why it cannot sign assertions, or NULL if it can. */
static const char *find_problem(const struct certificate *certificate)
{
    if (!certificate->key)
        return "holds no private key that can be read, or AZURE_CLIENT_CERTIFICATE_PASSWORD is "
               "wrong";
    if (!certificate->x509)
        return "holds no certificate for its private key";
    return EVP_PKEY_is_a(certificate->key, "RSA") ? NULL : "holds a key that is not RSA";
}

struct certificate *certificate_load(struct arena *arena, const char *path, const char *password,
                                     struct error *err)
{
    struct bytes file;
    if (!secret_file_read(arena, "AZURE_CLIENT_CERTIFICATE_PATH", path, &file, err))
        return NULL;
    struct certificate *certificate = arena_alloc(arena, sizeof *certificate);
    arena_defer(arena, release_certificate, certificate);
    BIO *source = BIO_new_mem_buf(file.data, (int)file.size);
    if (strstr((const char *)file.data, "-----BEGIN "))
        read_pem(source, text_copy(arena, text_or(password, "")), certificate);
    else
        read_pkcs12(source, text_or(password, ""), certificate);
    BIO_free(source);
    ERR_clear_error(); /* Or this thread's next TLS call would report these errors. */

    const char *problem = find_problem(certificate);
    if (!problem)
        return certificate;
    error_format(err, ERROR_CREDENTIAL_REJECTED, "AZURE_CLIENT_CERTIFICATE_PATH: %.200s %s", path,
                 problem);
    err->hint =
        "Give one PEM or PKCS#12 file with the certificate and its RSA private key. Convert "
        "a PKCS#12 file that uses RC2 with \"openssl pkcs12 -legacy\".";
    return NULL;
}

static const char *encode_part(struct arena *arena, const cJSON *part)
{
    return base64url_encode(arena, bytes_of(json_print(arena, part)));
}

/* NULL on failure. */
static const char *encode_header(struct arena *arena, const X509 *x509)
{
    unsigned char thumbprint[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    if (!X509_digest(x509, EVP_sha256(), thumbprint, &size))
        return NULL;
    cJSON *header = json_object(arena);
    json_add_text(header, "alg", "PS256");
    json_add_text(header, "typ", "JWT");
    json_add_text(header, "x5t#S256", base64url_encode(arena, (struct bytes){thumbprint, size}));
    return encode_part(arena, header);
}

static const char *encode_claims(struct arena *arena, const char *client_id, const char *token_url,
                                 int64_t now_ms)
{
    cJSON *claims = json_object(arena);
    json_add_text(claims, "aud", token_url);
    json_add_text(claims, "iss", client_id);
    json_add_text(claims, "sub", client_id);
    json_add_text(claims, "jti", id_new(arena, now_ms, &system_entropy));
    json_add_integer(claims, "iat", now_ms / SECOND_MS);
    json_add_integer(claims, "nbf", now_ms / SECOND_MS);
    json_add_integer(claims, "exp", (now_ms + ASSERTION_LIFE_MS) / SECOND_MS);
    return encode_part(arena, claims);
}

/* PS256 wants a salt as long as the digest, which is not OpenSSL's default. NULL on failure. */
static const char *encode_signature(struct arena *arena, EVP_PKEY *key, struct bytes message)
{
    size_t size = (size_t)EVP_PKEY_get_size(key);
    unsigned char *signature = arena_alloc(arena, size);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    EVP_PKEY_CTX *options = NULL;
    bool is_signed = context &&
                     EVP_DigestSignInit(context, &options, EVP_sha256(), NULL, key) > 0 &&
                     EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) > 0 &&
                     EVP_PKEY_CTX_set_rsa_pss_saltlen(options, RSA_PSS_SALTLEN_DIGEST) > 0 &&
                     EVP_DigestSign(context, signature, &size, message.data, message.size) > 0;
    EVP_MD_CTX_free(context);
    return is_signed ? base64url_encode(arena, (struct bytes){signature, size}) : NULL;
}

const char *certificate_assert(struct arena *arena, const struct certificate *certificate,
                               const char *client_id, const char *token_url, int64_t now_ms,
                               struct error *err)
{
    const char *header = encode_header(arena, certificate->x509);
    const char *claims = encode_claims(arena, client_id, token_url, now_ms);
    const char *message = header ? text_format(arena, "%s.%s", header, claims) : NULL;
    const char *signature =
        message ? encode_signature(arena, certificate->key, bytes_of(message)) : NULL;
    if (signature)
        return text_format(arena, "%s.%s", message, signature);
    ERR_clear_error();
    error_format(err, ERROR_CREDENTIAL_REJECTED,
                 "cannot sign with the key in AZURE_CLIENT_CERTIFICATE_PATH");
    err->hint = "Use a certificate with an RSA key of at least 2048 bits.";
    return NULL;
}
