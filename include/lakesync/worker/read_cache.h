/* What targets have lately read from OneLake, so that those which need the same fact pay for it
 * once. Safe for any number of threads, and nobody waits here for another. */
#pragma once
#include "lakesync/base/record.h"

struct read_cache;

MUST_USE struct read_cache *read_cache_new(void);
void read_cache_free(struct read_cache *cache);

/* One target's use of the cache. */
struct cache_user {
    struct read_cache *cache;
    struct arena *arena;
    int64_t after_ms; /* Only a read that began after this time is of use to it. */
    int64_t now_ms;
    int64_t patience_ms; /* It makes a read itself if another has been at it for this long. */
    int64_t retry_at_ms; /* Set when it meets CACHE_BUSY. */
};

enum cache_answer {
    CACHE_HIT,
    CACHE_MISS, /* The read is this user's to make, and read_cache_put must follow. */
    CACHE_BUSY, /* Another thread is making it. */
};

/* `out` must start zeroed. */
MUST_USE enum cache_answer read_cache_get(struct cache_user *user, const char *key,
                                          const struct shape *shape, void *out);
/* `value` is NULL if the read failed. */
void read_cache_put(const struct cache_user *user, const char *key, const struct shape *shape,
                    const void *value);
