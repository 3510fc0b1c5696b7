/* When a cached token is renewed. Pure decisions. */
#pragma once
#include "lakesync/base/time.h"

/* While there is a token to use, attempts to replace it are at least this far apart. */
#define RENEWAL_GAP_MS (30 * SECOND_MS)

/* All zero when there is no token. */
struct renewal {
    int64_t expires_at_ms;
    int64_t due_at_ms;
    int64_t no_renewal_before_ms; /* Set when a renewal gave the same token again. */
};

/* For a token that has just come. `expires_at_ms` is what the issuer said, or 0. */
struct renewal renewal_after_grant(int64_t expires_at_ms, bool is_same_token, int64_t now_ms);
struct renewal renewal_after_failure(struct renewal renewal, int64_t now_ms);
/* For a token that was refused where it was used. */
struct renewal renewal_after_rejection(struct renewal renewal, int64_t now_ms);
