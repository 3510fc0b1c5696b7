#include "lakesync/base/encoding.h"

#include <ctype.h>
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

char *url_encode(struct arena *arena, const char *text)
{
    struct buffer encoded = {.arena = arena};
    for (const char *at = text; *at; at++) {
        if (isalnum((unsigned char)*at) || strchr("-._~", *at))
            buffer_add(&encoded, at, 1);
        else
            buffer_format(&encoded, "%%%02X", (unsigned char)*at);
    }
    return buffer_text(&encoded);
}

char *url_decode(struct arena *arena, const char *text)
{
    struct buffer decoded = {.arena = arena};
    for (const char *at = text; *at; at++) {
        char byte = *at;
        if (byte == '%') {
            if (!isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
                return NULL;
            byte = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
        if (byte == '\0')
            return NULL;
        buffer_add(&decoded, &byte, 1);
    }
    return buffer_text(&decoded);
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

bool secret_equal(const char *a, const char *b)
{
    if (!a || !b)
        return false;
    struct arena *arena = arena_new();
    bool equal = CRYPTO_memcmp(sha256(arena, bytes_of(a)).data, sha256(arena, bytes_of(b)).data,
                               SHA256_DIGEST_LENGTH) == 0;
    arena_free(arena);
    return equal;
}
