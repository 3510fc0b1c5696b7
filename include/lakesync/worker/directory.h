/* A cache of Fabric's items and lists. Threads that want the same one share its look-up. */
#pragma once
#include "lakesync/fabric/items.h"

struct directory;

MUST_USE struct directory *directory_new(void);
void directory_free(struct directory *directory);

struct listing {
    struct items items;
    int64_t fetched_at_ms; /* When its first page was asked for. */
};

/* Copies what lies at `path` into the arena, from a look-up that began at or after `since_ms`. A
 * long list fails with FAULT_PACED after some pages, and the next call goes on from there. */
MUST_USE bool directory_get(struct directory *directory, const struct fabric *fabric,
                            struct arena *arena, const char *tenant, const char *path,
                            int64_t since_ms, struct listing *out, struct error *err);
