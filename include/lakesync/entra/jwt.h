/* Signed JSON Web Tokens, RS256 only, and the key sets that check them. Free of I/O. */
#pragma once
#include "lakesync/base/encoding.h"
#include "lakesync/base/json.h"

#define JWT_SIZE_MAX (24 * KIB) /* Room for the 200 group ids that Entra may add. */

/* Nothing in it can be trusted before jwt_is_signed_by. */
struct jwt {
    const char *key_id;
    const cJSON *claims; /* An object. */
    struct bytes signed_part;
    struct bytes signature;
};

/* Reads the compact form. Fails with ERROR_UNAUTHORIZED and a message that quotes none of it. */
MUST_USE bool jwt_parse(struct arena *arena, const char *text, struct jwt *out, struct error *err);

/* An RSA public key. The numbers are big-endian. */
struct jwk {
    const char *id;
    struct bytes modulus;
    struct bytes exponent;
};

struct jwks {
    LIST_OF(struct jwk);
};

/* The keys of a key set that may sign this tenant's tokens: RSA, of 2048 to 8192 bits. Empty if
 * the text is no key set. `text[size]` must be NUL. */
struct jwks jwks_parse(struct arena *arena, const char *text, size_t size, const char *tenant_id);

bool jwt_is_signed_by(const struct jwt *jwt, const struct jwk *key);
