/* A list of keyed things, with the most recently used first. Its owner locks it and evicts. */
#pragma once
#include <stddef.h>

/* The first member of each thing. */
struct lru_entry {
    struct lru_entry *next;
    const char *key;
};

/* Moves the thing with this key to the front. A new one is `size` zeroed bytes, to be given to
 * free. */
void *lru_use(struct lru_entry **first, const char *key, size_t size);
