/* A seeded random number generator. */
#pragma once
#include "lakesync/base/common.h"

struct rng {
    uint64_t state;
};

/* SplitMix64, in the form that struct entropy takes. */
static inline uint64_t rng_next(void *self)
{
    struct rng *rng = self;
    uint64_t value = rng->state += 0x9E3779B97F4A7C15;
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
    value = (value ^ value >> 27) * 0x94D049BB133111EB;
    return value ^ value >> 31;
}

/* Both bounds are included. */
static inline int64_t rng_between(struct rng *rng, int64_t low, int64_t high)
{
    return low + (int64_t)(rng_next(rng) % (uint64_t)(high - low + 1));
}

static inline size_t rng_index(struct rng *rng, size_t count)
{
    return rng_next(rng) % count;
}

static inline bool rng_chance(struct rng *rng, int64_t per_mille)
{
    return rng_between(rng, 0, 999) < per_mille;
}
