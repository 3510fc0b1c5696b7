#include "lakesync/base/lru.h"

#include <string.h>

#include "lakesync/base/text.h"

void *lru_use(struct lru_entry **first, const char *key, size_t size)
{
    struct lru_entry **link = first;
    while (*link && !text_equal((*link)->key, key))
        link = &(*link)->next;
    struct lru_entry *found = *link;
    if (found) {
        *link = found->next;
    } else {
        found = must_calloc(size + strlen(key) + 1);
        found->key = memcpy((char *)found + size, key, strlen(key) + 1);
    }
    found->next = *first;
    *first = found;
    return found;
}
