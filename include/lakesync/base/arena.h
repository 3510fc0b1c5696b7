/* Memory that is released all at once, at the end of a request or a step. One thread at a time.
 *
 * Running out of memory aborts: every input is bounded, and accepted jobs survive a crash. */
#pragma once
#include "lakesync/base/common.h"

struct arena;

MUST_USE struct arena *arena_new(void);
void arena_free(struct arena *arena);

/* Zeroed memory. */
MUST_USE void *arena_alloc(struct arena *arena, size_t size);
/* Like realloc, for NULL or a block that this function gave. Added bytes are not zeroed. */
MUST_USE void *arena_resize(struct arena *arena, void *block, size_t size);
/* A copy with a NUL after it. */
MUST_USE void *arena_copy(struct arena *arena, const void *bytes, size_t size);
/* Has `release(object)` called when the arena is freed, latest first. */
void arena_defer(struct arena *arena, void (*release)(void *), void *object);

/* Zeroed memory for an object that outlives any arena. Release it with free(). */
MUST_USE void *must_calloc(size_t size);
/* Like malloc and realloc, but never NULL. Libraries that take an allocator are given these. */
MUST_USE void *must_malloc(size_t size);
MUST_USE void *must_realloc(void *block, size_t size);
/* Ends the process. For a library call that failed to allocate, whose result would be partial. */
_Noreturn void out_of_memory(void);

/* The members of a list that grows in an arena: struct numbers { LIST_OF(int); }; */
#define LIST_OF(type) \
    type *items;      \
    size_t count;     \
    size_t capacity

/* Appends a value, which may be a compound literal. Pointers to earlier items become stale. */
#define LIST_ADD(arena, list, ...)                                                        \
    ((list)->items = list_reserve(arena, (list)->items, (list)->count, &(list)->capacity, \
                                  sizeof(__typeof__(*(list)->items))),                    \
     (list)->items[(list)->count] = (__VA_ARGS__), (void)(list)->count++)

/* Runs the next statement with `item` pointing at each item in turn. */
#define EACH(item, list)                                     \
    for (__typeof__(*(list)->items) *(item) = (list)->items; \
         (item) && (item) < (list)->items + (list)->count; (item)++)

/* For LIST_ADD: the items, moved if need be so that one more fits. */
MUST_USE void *list_reserve(struct arena *arena, void *items, size_t count, size_t *capacity,
                            size_t item_size);
