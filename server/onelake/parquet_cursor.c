#include "lakesync/onelake/parquet_cursor.h"

enum thrift_type {
    THRIFT_STOP,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_BYTE,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP, /* Parquet uses none. */
    THRIFT_STRUCT,
};

enum { THRIFT_DEPTH_MAX = 16, THRIFT_LONG_LIST = 15 };

static void require(struct cursor *cursor, bool condition)
{
    cursor->has_failed |= !condition;
}

struct bytes cursor_take(struct cursor *cursor, uint64_t size)
{
    if (!cursor->has_failed && size > cursor->rest.size)
        require(cursor, cursor->refill && cursor->refill(cursor->self, size, &cursor->rest));
    if (cursor->has_failed || size == 0)
        return bytes_of("");
    struct bytes taken = {cursor->rest.data, size};
    cursor->rest.data += size;
    cursor->rest.size -= size;
    return taken;
}

uint32_t cursor_fixed(struct cursor *cursor, size_t size)
{
    struct bytes bytes = cursor_take(cursor, size);
    uint32_t value = 0;
    for (size_t i = 0; i < bytes.size; i++)
        value |= (uint32_t)bytes.data[i] << (8 * i);
    return value;
}

uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cursor_fixed(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return cursor->has_failed ? 0 : value;
    }
    cursor->has_failed = true;
    return 0;
}

int64_t cursor_zigzag(struct cursor *cursor)
{
    uint64_t value = cursor_varint(cursor);
    return (int64_t)((value >> 1) ^ -(value & 1));
}

bool thrift_next(struct cursor *cursor, struct thrift_field *field)
{
    uint32_t byte = cursor_fixed(cursor, 1);
    field->type = byte & 0xf;
    if (field->type == THRIFT_STOP)
        return false;
    field->id = byte >> 4 ? field->id + (byte >> 4) : cursor_zigzag(cursor);
    require(cursor, field->id >= 0 && field->id <= INT16_MAX);
    return !cursor->has_failed;
}

static bool is_integer(unsigned type)
{
    return type == THRIFT_I16 || type == THRIFT_I32 || type == THRIFT_I64;
}

static bool is_boolean(unsigned type)
{
    return type == THRIFT_TRUE || type == THRIFT_FALSE;
}

int64_t thrift_integer(struct cursor *cursor, struct thrift_field field)
{
    require(cursor, is_integer(field.type));
    return cursor_zigzag(cursor);
}

struct bytes thrift_binary(struct cursor *cursor, struct thrift_field field)
{
    require(cursor, field.type == THRIFT_BINARY);
    return cursor_take(cursor, cursor_varint(cursor));
}

static uint64_t list_header(struct cursor *cursor, unsigned *out_type)
{
    uint32_t byte = cursor_fixed(cursor, 1);
    *out_type = byte & 0xf;
    return byte >> 4 == THRIFT_LONG_LIST ? cursor_varint(cursor) : byte >> 4;
}

uint64_t thrift_list(struct cursor *cursor, struct thrift_field field)
{
    unsigned type = 0;
    require(cursor, field.type == THRIFT_LIST);
    uint64_t count = list_header(cursor, &type);
    require(cursor, count == 0 || type == THRIFT_STRUCT);
    return cursor->has_failed ? 0 : count;
}

void thrift_enter(struct cursor *cursor, struct thrift_field field)
{
    require(cursor, field.type == THRIFT_STRUCT);
}

void thrift_integers(struct cursor *cursor, struct thrift_field field, int64_t *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = -1;
    thrift_enter(cursor, field);
    for (struct thrift_field inner = {0}; thrift_next(cursor, &inner);) {
        bool is_wanted = (size_t)inner.id < count;
        if (is_wanted && is_integer(inner.type))
            out[inner.id] = thrift_integer(cursor, inner);
        else if (is_wanted && is_boolean(inner.type))
            out[inner.id] = inner.type == THRIFT_TRUE;
        else
            thrift_skip(cursor, inner);
    }
}

static void skip(struct cursor *cursor, unsigned type, int depth)
{
    require(cursor, depth < THRIFT_DEPTH_MAX);
    if (is_integer(type)) {
        cursor_varint(cursor);
    } else if (type == THRIFT_BYTE || type == THRIFT_DOUBLE) {
        cursor_take(cursor, type == THRIFT_BYTE ? 1 : sizeof(double));
    } else if (type == THRIFT_BINARY) {
        cursor_take(cursor, cursor_varint(cursor));
    } else if (type == THRIFT_LIST || type == THRIFT_SET) {
        unsigned inner = 0;
        for (uint64_t left = list_header(cursor, &inner); left > 0 && !cursor->has_failed; left--)
            skip(cursor, is_boolean(inner) ? THRIFT_BYTE : inner, depth + 1);
    } else if (type == THRIFT_STRUCT) {
        for (struct thrift_field field = {0}; thrift_next(cursor, &field);)
            skip(cursor, field.type, depth + 1);
    } else {
        require(cursor, is_boolean(type)); /* A field's type holds the value. */
    }
}

void thrift_skip(struct cursor *cursor, struct thrift_field field)
{
    skip(cursor, field.type, 0);
}
