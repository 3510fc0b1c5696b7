/* A list of entries with keys, with the most recently used first. Its owner locks it and evicts. */
#pragma once
#include <stddef.h>

/* The first member of the owner's entry struct. */
struct lru_entry {
    struct lru_entry *next;
    const char *key;
};

/* Moves the entry with this key to the front, or adds one there of `size` zeroed bytes. The owner
 * releases an entry with free(). */
void *lru_use(struct lru_entry **first, const char *key, size_t size);
