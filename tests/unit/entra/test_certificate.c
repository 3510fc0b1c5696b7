#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/rsa.h>

#include "fake_issuer.h"
#include "lakesync/base/encoding.h"
#include "lakesync/base/json.h"

struct pair {
    EVP_PKEY *key;
    X509 *x509;
};

static void release_pair(void *object)
{
    struct pair *pair = object;
    X509_free(pair->x509);
    EVP_PKEY_free(pair->key);
}

static struct pair *certify(struct arena *arena, EVP_PKEY *owned_key)
{
    struct pair *pair = arena_alloc(arena, sizeof *pair);
    *pair = (struct pair){owned_key, X509_new()};
    arena_defer(arena, release_pair, pair);
    X509_gmtime_adj(X509_getm_notBefore(pair->x509), 0);
    X509_gmtime_adj(X509_getm_notAfter(pair->x509), 3600);
    X509_set_pubkey(pair->x509, pair->key);
    assert_true(X509_sign(pair->x509, pair->key, EVP_sha256()));
    return pair;
}

static void install(struct fake *fake, BIO *owned_contents)
{
    char *bytes = NULL;
    long size = BIO_get_mem_data(owned_contents, &bytes);
    fake->settings.certificate_path = fake_file(fake, "certificate", bytes, (size_t)size);
    BIO_free(owned_contents);
}

/* The certificates, up to a NULL, and then the key if there is one. */
static void install_pem(struct fake *fake, X509 **chain, EVP_PKEY *key, char *password)
{
    BIO *contents = BIO_new(BIO_s_mem());
    for (; *chain; chain++)
        PEM_write_bio_X509(contents, *chain);
    if (key)
        PEM_write_bio_PrivateKey(contents, key, password ? EVP_aes_128_cbc() : NULL, NULL, 0, NULL,
                                 password);
    install(fake, contents);
}

static void install_pkcs12(struct fake *fake, const struct pair *pair, const char *password)
{
    BIO *contents = BIO_new(BIO_s_mem());
    PKCS12 *archive = PKCS12_create(password, NULL, pair->key, pair->x509, NULL, 0, 0, 0, 0, 0);
    i2d_PKCS12_bio(contents, archive);
    PKCS12_free(archive);
    install(fake, contents);
}

static struct bytes decode(struct arena *arena, const char *text)
{
    struct bytes bytes;
    assert_true(base64_decode(arena, text, &bytes));
    return bytes;
}

static const cJSON *decode_json(struct arena *arena, const char *text)
{
    struct bytes bytes = decode(arena, text);
    return json_parse(arena, (const char *)bytes.data, bytes.size, &(struct error){0});
}

static bool is_ps256(EVP_PKEY *key, struct bytes message, struct bytes signature)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    EVP_PKEY_CTX *options = NULL;
    EVP_DigestVerifyInit(context, &options, EVP_sha256(), NULL, key);
    EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING);
    EVP_PKEY_CTX_set_rsa_pss_saltlen(options, 32);
    int verdict =
        EVP_DigestVerify(context, signature.data, signature.size, message.data, message.size);
    EVP_MD_CTX_free(context);
    return verdict == 1;
}

/* Signs in, checks that the pair made the assertion, and returns its claims. */
static const cJSON *assert_signs_in(struct fake *fake, const struct pair *pair, const char *tenant)
{
    struct arena *arena = fake->arena;
    assert_contains(fake_get_for(fake, tenant, FABRIC), "token-");
    struct texts parts = text_split(arena, strrchr(fake->call.body, '=') + 1, '.');
    assert_int_equal(parts.count, 3);
    const char *message = text_format(arena, "%s.%s", parts.items[0], parts.items[1]);
    assert_true(is_ps256(pair->key, bytes_of(message), decode(arena, parts.items[2])));

    unsigned char thumbprint[32];
    X509_digest(pair->x509, EVP_sha256(), thumbprint, NULL);
    const cJSON *header = decode_json(arena, parts.items[0]);
    assert_string_equal(json_text(header, "alg"), "PS256");
    assert_memory_equal(decode(arena, json_text(header, "x5t#S256")).data, thumbprint, 32);
    return decode_json(arena, parts.items[1]);
}

static void assert_refused(struct fake *fake, const char *reason)
{
    assert_false(fake_start(fake));
    assert_contains(fake->err.message, reason);
    assert_int_equal(ERR_peek_error(), 0);
}

static void an_assertion_is_for_one_tenant_and_ten_minutes(void **state)
{
    struct fake *fake = fake_new(*state);
    struct pair *own = certify(*state, EVP_RSA_gen(2048));
    struct pair *authority = certify(*state, EVP_EC_gen("P-256"));
    install_pem(fake, (X509 *[]){authority->x509, own->x509, NULL}, own->key, NULL);
    assert_true(fake_start(fake));

    const cJSON *first = assert_signs_in(fake, own, TENANT);
    const cJSON *claims = assert_signs_in(fake, own, OTHER_TENANT);

    assert_string_equal(json_text(claims, "aud"),
                        "https://entra.test/" OTHER_TENANT "/oauth2/v2.0/token");
    assert_string_equal(json_text(claims, "iss"), CLIENT);
    assert_string_equal(json_text(claims, "sub"), CLIENT);
    assert_string_not_equal(json_text(claims, "jti"), json_text(first, "jti"));
    assert_int_equal(json_get(claims, "nbf")->valuedouble, START_MS / SECOND_MS);
    assert_int_equal(json_get(claims, "exp")->valuedouble, START_MS / SECOND_MS + 600);
}

static void a_replaced_file_is_used_without_a_restart(void **state)
{
    struct fake *fake = fake_new(*state);
    install_pkcs12(fake, certify(*state, EVP_RSA_gen(2048)), NULL);
    assert_true(fake_start(fake));

    struct pair *next = certify(*state, EVP_RSA_gen(2048));
    install_pkcs12(fake, next, "");

    assert_signs_in(fake, next, NULL);
}

static void an_encrypted_file_needs_its_password(void **state)
{
    struct pair *own = certify(*state, EVP_RSA_gen(2048));
    struct fake *fakes[] = {fake_new(*state), fake_new(*state)};
    install_pem(fakes[0], (X509 *[]){own->x509, NULL}, own->key, "open sesame");
    install_pkcs12(fakes[1], own, "open sesame");

    for (size_t i = 0; i < COUNT_OF(fakes); i++) {
        assert_refused(fakes[i], "AZURE_CLIENT_CERTIFICATE_PASSWORD");
        fakes[i]->settings.certificate_password = "wrong";
        assert_refused(fakes[i], "AZURE_CLIENT_CERTIFICATE_PASSWORD");
        fakes[i]->settings.certificate_password = "open sesame";
        assert_true(fake_start(fakes[i]));
        assert_signs_in(fakes[i], own, NULL);
    }
}

static void a_file_that_cannot_sign_stops_start_up(void **state)
{
    struct fake *fake = fake_new(*state);
    struct pair *one = certify(*state, EVP_EC_gen("P-256"));
    struct pair *other = certify(*state, EVP_EC_gen("P-256"));

    install_pem(fake, (X509 *[]){one->x509, NULL}, NULL, NULL);
    assert_refused(fake, "no private key");
    install_pem(fake, (X509 *[]){other->x509, NULL}, one->key, NULL);
    assert_refused(fake, "no certificate for its private key");
    install_pem(fake, (X509 *[]){one->x509, NULL}, one->key, NULL);
    assert_refused(fake, "not RSA");
    fake_text_file(fake, "certificate", "neither format");
    assert_refused(fake, "no private key");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_assertion_is_for_one_tenant_and_ten_minutes),
        TEST(a_replaced_file_is_used_without_a_restart),
        TEST(an_encrypted_file_needs_its_password),
        TEST(a_file_that_cannot_sign_stops_start_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
