#include "lakesync/base/encoding.h"

#include <curl/curl.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "lakesync/base/text.h"

struct bytes bytes_of(const char *text)
{
    return (struct bytes){(const unsigned char *)text, strlen(text)};
}

static void replace(char *text, char from, char to)
{
    for (char *at = strchr(text, from); at; at = strchr(at + 1, from))
        *at = to;
}

char *base64_encode(struct arena *arena, struct bytes bytes)
{
    unsigned char *text = arena_alloc(arena, (bytes.size + 2) / 3 * 4 + 1);
    EVP_EncodeBlock(text, bytes.data, (int)bytes.size);
    return (char *)text;
}

char *base64url_encode(struct arena *arena, struct bytes bytes)
{
    char *text = base64_encode(arena, bytes);
    replace(text, '+', '-');
    replace(text, '/', '_');
    text[strcspn(text, "=")] = '\0';
    return text;
}

bool base64_decode(struct arena *arena, const char *text, struct bytes *out)
{
    size_t digits = strcspn(text, "=");
    size_t padding = (4 - digits % 4) % 4;
    char *padded = text_format(arena, "%.*s%.*s", (int)digits, text, (int)padding, "===");
    if (padding == 3 || (text[digits] && !text_equal(text, padded)) ||
        (digits > 0 && !text_is_plain(padded, "+/-_=")))
        return false;
    replace(padded, '-', '+');
    replace(padded, '_', '/');
    unsigned char *data = arena_alloc(arena, digits + padding + 1);
    int size = EVP_DecodeBlock(data, (unsigned char *)padded, (int)(digits + padding));
    if (size < 0)
        return false;
    *out = (struct bytes){data, (size_t)size - padding};
    data[out->size] = '\0';
    return true;
}

/* Moves a string that libcurl allocated into the arena. */
static char *adopt(struct arena *arena, char *owned_text)
{
    if (!owned_text)
        out_of_memory();
    char *copy = text_copy(arena, owned_text);
    curl_free(owned_text);
    return copy;
}

char *url_encode(struct arena *arena, const char *text)
{
    struct buffer encoded = {.arena = arena};
    /* In pieces, because libcurl refuses to encode more than 8 MB at once. */
    for (size_t size = 0; (size = strnlen(text, MIB)) > 0; text += size)
        buffer_add_text(&encoded, adopt(arena, curl_easy_escape(NULL, text, (int)size)));
    return buffer_text(&encoded);
}

char *url_decode(struct arena *arena, const char *text)
{
    int size = 0;
    char *decoded = adopt(arena, curl_easy_unescape(NULL, text, 0, &size));
    /* libcurl copies a broken escape unchanged, while each valid one saves two bytes. */
    size_t escapes = 0;
    for (const char *at = strchr(text, '%'); at; at = strchr(at + 1, '%'))
        escapes++;
    bool has_nul = strlen(decoded) < (size_t)size;
    return !has_nul && (size_t)size + 2 * escapes == strlen(text) ? decoded : NULL;
}

/* Looking the algorithm up takes longer than hashing a key, which every request needs. */
static EVP_MD *sha256_algorithm;

static void fetch_sha256(void)
{
    sha256_algorithm = EVP_MD_fetch(NULL, "SHA256", NULL);
}

struct bytes sha256(struct arena *arena, struct bytes bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fetch_sha256);
    unsigned char *digest = arena_alloc(arena, SHA256_DIGEST_LENGTH);
    if (!EVP_Digest(bytes.data, bytes.size, digest, NULL, sha256_algorithm, NULL))
        abort();
    return (struct bytes){digest, SHA256_DIGEST_LENGTH};
}

struct bytes hmac_sha256(struct arena *arena, struct bytes key, struct bytes message)
{
    unsigned char *digest = arena_alloc(arena, SHA256_DIGEST_LENGTH);
    if (!HMAC(EVP_sha256(), key.data, (int)key.size, message.data, message.size, digest, NULL))
        abort();
    return (struct bytes){digest, SHA256_DIGEST_LENGTH};
}

bool digest_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && CRYPTO_memcmp(a.data, b.data, a.size) == 0;
}

bool secret_equal(const char *a, const char *b)
{
    if (!a || !b)
        return false;
    struct arena *arena = arena_new();
    bool equal = digest_equal(sha256(arena, bytes_of(a)), sha256(arena, bytes_of(b)));
    arena_free(arena);
    return equal;
}
