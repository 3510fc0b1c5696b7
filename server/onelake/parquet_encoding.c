/* Parquet's encodings of levels, 32-bit integers and strings. */
#include <inttypes.h>
#include <string.h>

#include "lakesync/onelake/parquet_reader.h"

enum { WIDTH_MAX = 32, DELTA_BLOCK_SIZE_MAX = 1 << 20 };

/* The number at `index` among numbers of `width` bits. The caller has checked that it is there. */
static uint32_t unpack(struct bytes bytes, uint64_t index, unsigned width, bool is_high_bit_first)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < width; i++) {
        uint64_t at = index * width + i;
        uint32_t bit =
            (uint32_t)bytes.data[at / 8] >> (is_high_bit_first ? 7 - at % 8 : at % 8) & 1U;
        value |= bit << (is_high_bit_first ? width - 1 - i : i);
    }
    return value;
}

uint64_t parquet_runs_next(struct parquet_runs *runs, uint32_t *out)
{
    struct cursor *cursor = &runs->cursor;
    *out = 0;
    if (runs->width == 0)
        return UINT64_MAX;
    if (runs->packed_at == runs->packed_count) {
        uint64_t size = cursor->rest.size;
        if (!runs->is_bit_packed) {
            uint64_t header = cursor_varint(cursor);
            if (header % 2 == 0) {
                *out = cursor_fixed(cursor, (runs->width + 7) / 8);
                return cursor->has_failed ? 0 : header / 2;
            }
            /* Some writers leave out the padding of the last group of eight. */
            size = cursor->rest.size;
            if (header / 2 <= size / runs->width)
                size = header / 2 * runs->width;
        }
        runs->packed = cursor_take(cursor, size);
        runs->packed_at = 0;
        runs->packed_count = runs->packed.size * 8 / runs->width;
        if (runs->packed_count == 0)
            return 0;
    }
    *out = unpack(runs->packed, runs->packed_at++, runs->width, runs->is_bit_packed);
    return 1;
}

static bool decode_plain(struct cursor *cursor, int64_t type, struct parquet_values out)
{
    EACH(value, &out) {
        uint32_t number = cursor_fixed(cursor, 4);
        value->integer = (int32_t)number;
        if (type == PARQUET_BYTE_ARRAY)
            value->bytes = cursor_take(cursor, number);
    }
    return !cursor->has_failed;
}

static bool decode_indexes(struct cursor *cursor, struct parquet_values dictionary,
                           struct parquet_values out)
{
    unsigned width = cursor_fixed(cursor, 1);
    if (cursor->has_failed || width > WIDTH_MAX)
        return false;
    struct parquet_runs runs = {.cursor = *cursor, .width = width};
    uint64_t left = 0;
    uint32_t index = 0;
    EACH(value, &out) {
        if (left == 0)
            left = parquet_runs_next(&runs, &index);
        if (left-- == 0 || index >= dictionary.count)
            return false;
        *value = dictionary.items[index];
    }
    return true;
}

/* DELTA_BINARY_PACKED: a first value, then blocks of differences, each cut into miniblocks. */
static bool decode_deltas(struct cursor *cursor, struct parquet_values out)
{
    uint64_t block_size = cursor_varint(cursor);
    uint64_t miniblocks = cursor_varint(cursor);
    if (cursor_varint(cursor) != out.count || block_size > DELTA_BLOCK_SIZE_MAX ||
        miniblocks == 0 || miniblocks > block_size || block_size % (miniblocks * 8) != 0)
        return false;
    uint64_t miniblock_size = block_size / miniblocks;
    uint32_t value = (uint32_t)cursor_zigzag(cursor);
    size_t done = 0;
    out.items[done++].integer = (int32_t)value;
    while (done < out.count && !cursor->has_failed) {
        uint32_t least = (uint32_t)cursor_zigzag(cursor);
        struct bytes widths = cursor_take(cursor, miniblocks);
        for (size_t i = 0; i < widths.size && done < out.count; i++) {
            struct bytes packed = cursor_take(cursor, miniblock_size / 8 * widths.data[i]);
            if (cursor->has_failed || widths.data[i] > WIDTH_MAX)
                return false;
            for (uint64_t k = 0; k < miniblock_size && done < out.count; k++) {
                value += least + unpack(packed, k, widths.data[i], false);
                out.items[done++].integer = (int32_t)value;
            }
        }
    }
    return !cursor->has_failed;
}

/* DELTA_LENGTH_BYTE_ARRAY: all the lengths, then all the bytes. */
static bool decode_lengths(struct cursor *cursor, struct parquet_values out)
{
    if (!decode_deltas(cursor, out))
        return false;
    EACH(value, &out)
        value->bytes = cursor_take(cursor, (uint32_t)value->integer);
    return !cursor->has_failed;
}

/* DELTA_BYTE_ARRAY: how much each string shares with the one before, then the rest of each. */
static bool decode_prefixes(struct parquet_file *file, struct arena *arena, struct cursor *cursor,
                            struct parquet_values out)
{
    struct parquet_values prefixes = {arena_alloc(arena, out.count * sizeof *out.items), out.count};
    if (!decode_deltas(cursor, prefixes) || !decode_lengths(cursor, out))
        return false;
    struct bytes previous = bytes_of("");
    size_t total = 0;
    for (size_t i = 0; i < out.count; i++) {
        size_t shared = (uint32_t)prefixes.items[i].integer;
        struct bytes suffix = out.items[i].bytes;
        if (shared > previous.size)
            return false;
        total += shared + suffix.size;
        if (total > PARQUET_BYTES_MAX)
            return parquet_refuse(file, "a page is over %zu MiB", PARQUET_BYTES_MAX / MIB);
        unsigned char *data = arena_alloc(arena, shared + suffix.size);
        memcpy(data, previous.data, shared);
        memcpy(data + shared, suffix.data, suffix.size);
        out.items[i].bytes = previous = (struct bytes){data, shared + suffix.size};
    }
    return true;
}

bool parquet_decode(struct parquet_file *file, struct arena *arena, int64_t type, int64_t encoding,
                    struct bytes data, struct parquet_values dictionary, struct parquet_values out)
{
    struct cursor cursor = {data};
    bool is_whole = false;
    if (out.count == 0)
        return true;
    if (encoding == PARQUET_PLAIN)
        is_whole = decode_plain(&cursor, type, out);
    else if (encoding == PARQUET_PLAIN_DICTIONARY || encoding == PARQUET_RLE_DICTIONARY)
        is_whole = decode_indexes(&cursor, dictionary, out);
    else if (encoding == PARQUET_DELTA_BINARY_PACKED && type == PARQUET_INT32)
        is_whole = decode_deltas(&cursor, out);
    else if (encoding == PARQUET_DELTA_LENGTH_BYTE_ARRAY && type == PARQUET_BYTE_ARRAY)
        is_whole = decode_lengths(&cursor, out);
    else if (encoding == PARQUET_DELTA_BYTE_ARRAY && type == PARQUET_BYTE_ARRAY)
        is_whole = decode_prefixes(file, arena, &cursor, out);
    else
        return parquet_refuse(file, "Parquet's encoding %" PRId64 " is not supported", encoding);
    return is_whole || parquet_refuse(file, "a page's values are damaged");
}
