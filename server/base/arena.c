#include "lakesync/base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each allocation is a block of its own, so that sanitizers see every overrun. */
struct block {
    alignas(max_align_t) struct block *next;
    struct block **link; /* The pointer that leads here. */
};

struct deferred {
    struct deferred *next;
    void (*release)(void *);
    void *object;
};

struct arena {
    struct block *blocks;
    struct deferred *deferred;
};

static void *checked(void *memory)
{
    if (!memory) {
        (void)fputs("lakesync: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *must_calloc(size_t size)
{
    return checked(calloc(1, size));
}

struct arena *arena_new(void)
{
    return must_calloc(sizeof(struct arena));
}

void arena_free(struct arena *arena)
{
    if (!arena)
        return;
    for (struct deferred *deferred = arena->deferred; deferred; deferred = deferred->next)
        deferred->release(deferred->object);
    while (arena->blocks) {
        struct block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    free(arena);
}

void *arena_resize(struct arena *arena, void *block, size_t size)
{
    struct block *header = block ? (struct block *)block - 1 : NULL;
    header = checked(realloc(header, sizeof *header + size));
    if (!block)
        *header = (struct block){.next = arena->blocks, .link = &arena->blocks};
    *header->link = header;
    if (header->next)
        header->next->link = &header->next;
    return header + 1;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    return memset(arena_resize(arena, NULL, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = arena_resize(arena, NULL, size + 1);
    if (size > 0)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

void arena_defer(struct arena *arena, void (*release)(void *), void *object)
{
    struct deferred *deferred = arena_alloc(arena, sizeof *deferred);
    *deferred = (struct deferred){.next = arena->deferred, .release = release, .object = object};
    arena->deferred = deferred;
}

void *list_reserve(struct arena *arena, void *items, size_t count, size_t *capacity,
                   size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = count == 0 ? 2 : count * 2;
    void *moved = arena_resize(arena, NULL, *capacity * item_size);
    return count == 0 ? moved : memcpy(moved, items, count * item_size);
}
