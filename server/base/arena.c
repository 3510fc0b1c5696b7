#include "lakesync/base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Small allocations are cut from shared blocks, unless a sanitizer must see each one's end. */
#ifdef LAKESYNC_SANITIZED
enum { SHARED_SIZE_MAX = 0 };
#else
enum { SHARED_SIZE_MAX = 256 };
#endif
enum { FIRST_BLOCK_SIZE = 256, BLOCK_SIZE_MAX = 4096 };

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
    char *spare;
    size_t spare_size;
    size_t shared_size; /* Of the latest shared block. */
};

void out_of_memory(void)
{
    (void)fputs("lakesync: out of memory\n", stderr);
    abort();
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

void *must_malloc(size_t size)
{
    return checked(malloc(size));
}

void *must_realloc(void *block, size_t size)
{
    return checked(realloc(block, size > 0 ? size : 1)); /* With 0, realloc frees the block. */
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
    header = must_realloc(header, sizeof *header + size);
    if (!block)
        *header = (struct block){.next = arena->blocks, .link = &arena->blocks};
    *header->link = header;
    if (header->next)
        header->next->link = &header->next;
    return header + 1;
}

static void *take(struct arena *arena, size_t size)
{
    if (size + 1 > SHARED_SIZE_MAX)
        return arena_resize(arena, NULL, size);
    size_t padded = (size / alignof(max_align_t) + 1) * alignof(max_align_t);
    if (padded > arena->spare_size) {
        arena->shared_size =
            (size_t)clamp_i64((int64_t)arena->shared_size * 4, FIRST_BLOCK_SIZE, BLOCK_SIZE_MAX);
        arena->spare = arena_resize(arena, NULL, arena->shared_size);
        arena->spare_size = arena->shared_size;
    }
    arena->spare += padded;
    arena->spare_size -= padded;
    return arena->spare - padded;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    return memset(take(arena, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = take(arena, size + 1);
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
    void *moved = take(arena, *capacity * item_size);
    return count == 0 ? moved : memcpy(moved, items, count * item_size);
}
