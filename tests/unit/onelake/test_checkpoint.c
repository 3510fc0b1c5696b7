/* Parquet that today's libraries do not write, built by hand. tests/interop has the rest. */
#include "../unit.h"

#include "lakesync/onelake/parquet_reader.h"

#define BYTES(text) ((struct bytes){(const unsigned char *)(text), sizeof(text) - 1})

enum { REQUIRED, OPTIONAL, REPEATED };
enum { I32 = 5, BINARY = 8, LIST = 9, STRUCT = 12 };

static void put_byte(struct buffer *out, size_t value)
{
    buffer_add(out, &(unsigned char){(unsigned char)value}, 1);
}

/* In the long form, which gives the id itself. */
static void put_field(struct buffer *out, size_t id, size_t type)
{
    put_byte(out, type);
    put_byte(out, id * 2);
}

static void put_integer(struct buffer *out, size_t id, size_t value)
{
    put_field(out, id, I32);
    put_byte(out, value * 2 | 0x80);
    put_byte(out, value * 2 >> 7);
}

static void put_list(struct buffer *out, size_t id, size_t count)
{
    put_field(out, id, LIST);
    put_byte(out, count << 4 | STRUCT);
}

static void put_element(struct buffer *out, const char *name, size_t repetition, size_t children)
{
    if (children == 0)
        put_integer(out, 1, PARQUET_BYTE_ARRAY);
    put_integer(out, 3, repetition);
    put_field(out, 4, BINARY);
    put_byte(out, strlen(name));
    buffer_add_text(out, name);
    put_integer(out, 5, children);
    put_byte(out, 0);
}

/* Adds a chunk of one v1 page with BIT_PACKED levels and plain values. */
static void put_chunk(struct buffer *file, struct buffer *footer, size_t count, struct bytes page)
{
    size_t offset = file->size;
    put_integer(file, 1, 0);
    put_integer(file, 2, page.size);
    put_integer(file, 3, page.size);
    put_field(file, 5, STRUCT);
    put_integer(file, 1, count);
    put_integer(file, 2, PARQUET_PLAIN);
    put_integer(file, 3, PARQUET_BIT_PACKED);
    put_integer(file, 4, PARQUET_BIT_PACKED);
    buffer_add(file, "\0\0", 2);
    buffer_add(file, page.data, page.size);

    put_field(footer, 3, STRUCT);
    put_integer(footer, 5, count);
    put_integer(footer, 7, file->size - offset);
    put_integer(footer, 9, offset);
    buffer_add(footer, "\0\0", 2);
}

/* A null row and then metaData, whose list has two levels and whose map has no outer group. */
static struct buffer legacy_file(struct arena *arena)
{
    struct buffer file = {.arena = arena};
    struct buffer footer = {.arena = arena};
    buffer_add_text(&file, "PAR1");
    put_list(&footer, 2, 8);
    put_element(&footer, "schema", REPEATED, 1);
    put_element(&footer, "metaData", OPTIONAL, 3);
    put_element(&footer, "schemaString", REQUIRED, 0);
    put_element(&footer, "partitionColumns", OPTIONAL, 1);
    put_element(&footer, "array", REPEATED, 0);
    put_element(&footer, "configuration", REPEATED, 2);
    put_element(&footer, "key", REQUIRED, 0);
    put_element(&footer, "value", REQUIRED, 0);
    put_list(&footer, 4, 1);
    put_list(&footer, 1, 4);
    put_chunk(&file, &footer, 2, BYTES("\x40\2\0\0\0{}"));
    put_chunk(&file, &footer, 3, BYTES("\x20\x3c\1\0\0\0x\1\0\0\0y"));
    put_chunk(&file, &footer, 2, BYTES("\0\x20\1\0\0\0k"));
    put_chunk(&file, &footer, 2, BYTES("\0\x20\1\0\0\0v"));
    buffer_add(&footer, "\0\0", 2);
    buffer_add(&file, footer.data, footer.size);
    put_byte(&file, footer.size);
    put_byte(&file, footer.size >> 8);
    buffer_add(&file, "\0\0PAR1", 6);
    return file;
}

static bool read_range(void *self, struct arena *arena, int64_t offset, int64_t size,
                       struct bytes *out, struct error *err)
{
    if (!self)
        return FAIL(err, ERROR_PERMISSION_DENIED, "Refused.");
    *out = (struct bytes){(const unsigned char *)self + offset, (size_t)size};
    return true;
}

static struct checkpoint_actions read_file(struct arena *arena, const void *data, size_t size)
{
    struct byte_source source = {(int64_t)size, read_range, (void *)data};
    struct checkpoint_actions actions;
    struct error err;
    assert_true(checkpoint_read(arena, &source, &actions, &err));
    return actions;
}

static void legacy_layouts_and_bit_packed_levels_are_read(void **state)
{
    struct buffer file = legacy_file(*state);

    struct checkpoint_actions actions = read_file(*state, file.data, file.size);

    assert_null(actions.trouble);
    assert_null(actions.protocol);
    assert_string_equal(json_print(*state, actions.metadata),
                        "{\"schemaString\":\"{}\",\"partitionColumns\":[\"x\",\"y\"],"
                        "\"configuration\":{\"k\":\"v\"}}");
}

static void a_file_cut_anywhere_is_trouble(void **state)
{
    struct buffer file = legacy_file(*state);
    for (size_t size = 0; size < file.size; size++)
        assert_non_null(read_file(*state, file.data, size).trouble);
}

static void trouble_names_its_cause(void **state)
{
    assert_contains(read_file(*state, "PARE\0\0\0\0PARE", 12).trouble, "encrypted");
    assert_contains(read_file(*state, "PAR1\xff\xff\xff\xffPAR1", 12).trouble, "over 64 MiB");
    assert_contains(read_file(*state, "PAR1\1\0\0\0PAR1", 12).trouble, "footer is damaged");
}

static void a_failing_source_is_an_error_and_not_trouble(void **state)
{
    struct byte_source source = {100, read_range, NULL};
    struct checkpoint_actions actions;
    struct error err;

    assert_false(checkpoint_read(*state, &source, &actions, &err));
    assert_int_equal(err.code, ERROR_PERMISSION_DENIED);
}

static void a_run_is_read_at_once_and_packed_numbers_one_by_one(void **state)
{
    struct parquet_runs runs = {{BYTES("\x80\x01\x05\x03\x88\xc6\xfa")}, .width = 3};
    uint32_t value = 0;

    assert_int_equal(parquet_runs_next(&runs, &value), 64);
    assert_int_equal(value, 5);
    for (uint32_t expected = 0; expected < 8; expected++) {
        assert_int_equal(parquet_runs_next(&runs, &value), 1);
        assert_int_equal(value, expected);
    }
    assert_int_equal(parquet_runs_next(&runs, &value), 0);
}

static void thrift_may_not_nest_without_end(void **state)
{
    unsigned char nested[200] = {0};
    memset(nested, 0x10 | STRUCT, sizeof nested / 4);
    struct cursor cursor = {{nested, sizeof nested}};

    thrift_skip(&cursor, (struct thrift_field){.type = STRUCT});

    assert_true(cursor.has_failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(legacy_layouts_and_bit_packed_levels_are_read),
        TEST(a_file_cut_anywhere_is_trouble),
        TEST(trouble_names_its_cause),
        TEST(a_failing_source_is_an_error_and_not_trouble),
        TEST(a_run_is_read_at_once_and_packed_numbers_one_by_one),
        TEST(thrift_may_not_nest_without_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
