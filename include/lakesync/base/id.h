/* Randomness and identifiers. */
#pragma once
#include "lakesync/base/arena.h"

/* Where randomness comes from. Tests supply a seeded one. */
struct entropy {
    uint64_t (*next)(void *self);
    void *self;
};

/* Fit for secrets. */
extern const struct entropy system_entropy;

uint64_t entropy_next(const struct entropy *entropy);

/* A UUIDv7: ids sort by the millisecond in which they were made. */
char *id_new(struct arena *arena, int64_t now_ms, const struct entropy *entropy);
/* 128 random bits in hex. */
char *id_new_secret(struct arena *arena, const struct entropy *entropy);

/* Whether this is a GUID in its plain lower-case form. */
bool guid_is_valid(const char *text);
/* That form of a GUID written in any case, in braces or with spaces around; else NULL. */
char *guid_normalize(struct arena *arena, const char *text);
