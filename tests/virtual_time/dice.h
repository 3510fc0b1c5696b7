/* Seeded randomness. */
#pragma once
#include "lakesync/base/common.h"

struct dice {
    uint64_t state;
};

/* SplitMix64, in the form that struct entropy takes. */
static inline uint64_t dice_next(void *self)
{
    struct dice *dice = self;
    uint64_t value = dice->state += 0x9E3779B97F4A7C15;
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
    value = (value ^ value >> 27) * 0x94D049BB133111EB;
    return value ^ value >> 31;
}

/* Both bounds are included. */
static inline int64_t dice_between(struct dice *dice, int64_t low, int64_t high)
{
    return low + (int64_t)(dice_next(dice) % (uint64_t)(high - low + 1));
}

static inline size_t dice_index(struct dice *dice, size_t count)
{
    return dice_next(dice) % count;
}

static inline bool dice_chance(struct dice *dice, int64_t per_mille)
{
    return dice_between(dice, 0, 999) < per_mille;
}
