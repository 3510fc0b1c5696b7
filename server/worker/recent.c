#include "lakesync/worker/recent.h"

#include <string.h>

#include "lakesync/base/text.h"

void *recent_use(struct recent **first, const char *key, size_t size)
{
    struct recent **link = first;
    while (*link && !text_equal((*link)->key, key))
        link = &(*link)->next;
    struct recent *found = *link;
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
