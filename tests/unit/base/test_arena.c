#include <stdalign.h>
#include <string.h>

#include "lakesync/base/text.h"
#include "unit/unit.h"

static void memory_is_zeroed_and_aligned(void **state)
{
    const char zeros[100] = {0};

    const char *block = arena_alloc(*state, sizeof zeros);

    assert_memory_equal(block, zeros, sizeof zeros);
    assert_int_equal((uintptr_t)block % alignof(max_align_t), 0);
}

static void any_block_can_grow_and_keeps_its_bytes(void **state)
{
    char *blocks[3];
    for (size_t i = 0; i < 3; i++)
        blocks[i] = memcpy(arena_resize(*state, NULL, 2), text_format(*state, "%zu", i), 2);

    for (size_t i = 0; i < 6; i++)
        blocks[i % 3] = arena_resize(*state, blocks[i % 3], (i + 1) * MIB);

    assert_string_equal(blocks[0], "0");
    assert_string_equal(blocks[1], "1");
    assert_string_equal(blocks[2], "2");
}

static void allocations_of_every_small_size_stay_apart(void **state)
{
    unsigned char *blocks[600];
    for (size_t size = 1; size < COUNT_OF(blocks); size++)
        blocks[size] = memset(arena_alloc(*state, size), (unsigned char)size, size);

    for (size_t size = 1; size < COUNT_OF(blocks); size++) {
        assert_int_equal((uintptr_t)blocks[size] % alignof(max_align_t), 0);
        assert_int_equal(blocks[size][0], (unsigned char)size);
        assert_int_equal(blocks[size][size - 1], (unsigned char)size);
    }
}

struct note {
    struct buffer *order;
    const char *text;
};

static void release_note(void *object)
{
    const struct note *note = object;
    buffer_add_text(note->order, note->text);
}

static void releases_run_latest_first_while_the_memory_lasts(void **state)
{
    struct buffer order = {.arena = *state};
    struct arena *arena = arena_new();
    arena_defer(arena, release_note, &(struct note){&order, text_copy(arena, "a")});
    arena_defer(arena, release_note, &(struct note){&order, text_copy(arena, "b")});

    arena_free(arena);
    arena_free(NULL);

    assert_string_equal(order.data, "ba");
}

static void a_list_keeps_its_order_as_it_grows(void **state)
{
    struct {
        LIST_OF(int);
    } numbers = {0};
    EACH(number, &numbers)
        fail_msg("an empty list gave %d", *number);

    for (int i = 0; i < 1000; i++)
        LIST_ADD(*state, &numbers, i);

    int expected = 0;
    EACH(number, &numbers)
        assert_int_equal(*number, expected++);
    assert_int_equal(expected, 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(memory_is_zeroed_and_aligned),
        TEST(any_block_can_grow_and_keeps_its_bytes),
        TEST(allocations_of_every_small_size_stay_apart),
        TEST(releases_run_latest_first_while_the_memory_lasts),
        TEST(a_list_keeps_its_order_as_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
