/* Bytes as text, and the digests that go with them. */
#pragma once
#include "lakesync/base/arena.h"

struct bytes {
    const unsigned char *data;
    size_t size;
};

/* The bytes of a string, without its NUL. */
struct bytes bytes_of(const char *text);

char *base64_encode(struct arena *arena, struct bytes bytes);
/* The URL-safe alphabet, without padding. */
char *base64url_encode(struct arena *arena, struct bytes bytes);
/* Takes either alphabet, padded or not. The result is followed by a NUL. */
MUST_USE bool base64_decode(struct arena *arena, const char *text, struct bytes *out);

/* Percent-encodes all but unreserved characters: for a path segment, a query or a form value. */
char *url_encode(struct arena *arena, const char *text);
/* NULL for a broken escape or %00. */
char *url_decode(struct arena *arena, const char *text);

struct bytes sha256(struct arena *arena, struct bytes bytes);
struct bytes hmac_sha256(struct arena *arena, struct bytes key, struct bytes message);
/* Compares in constant time. */
bool digest_equal(struct bytes a, struct bytes b);
/* Compares in a time that reveals nothing of where they differ. NULL equals nothing. */
bool secret_equal(const char *a, const char *b);
