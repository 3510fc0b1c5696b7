/* Reads the pages of a column chunk. Repetition levels are skipped: they tell rows apart, and the
 * caller accepts only one row that is not null. */
#include <string.h>
#include <zlib.h>

#include "lakesync/onelake/parquet_reader.h"

enum page_type { DATA_PAGE, INDEX_PAGE, DICTIONARY_PAGE, DATA_PAGE_V2 };

/* Thrift field ids: of a page's header, and then of the header for each type of page. */
enum {
    PAGE_TYPE = 1,
    PAGE_SIZE,
    PAGE_STORED_SIZE,
    PAGE_CRC,
    PAGE_V1,
    PAGE_DICTIONARY = 7,
    PAGE_V2
};
enum { VALUE_COUNT = 1, DICTIONARY_ENCODING };
enum { V1_ENCODING = 2, V1_DEFINITION_ENCODING, V1_REPETITION_ENCODING };
enum { V2_ENCODING = 4, V2_DEFINITION_SIZE, V2_REPETITION_SIZE, V2_IS_COMPRESSED };

struct page {
    int64_t header[PAGE_CRC + 1];
    int64_t details[V2_IS_COMPRESSED + 1];
    bool has_crc;
    struct bytes stored;
};

struct column_reader {
    struct parquet_file *file;
    const struct parquet_column *column;
    struct arena *arena;      /* For the entries. */
    struct arena *page_arena; /* For one data page. */
    struct parquet_values dictionary;
    struct parquet_entries *entries;
};

static bool damaged(struct column_reader *reader)
{
    return parquet_refuse(reader->file, "a page is damaged");
}

static bool too_many(struct column_reader *reader)
{
    return parquet_refuse(reader->file, "a column has over %d entries", PARQUET_ENTRIES_MAX);
}

static bool take_page(struct column_reader *reader, struct cursor *cursor, struct page *page)
{
    *page = (struct page){.details[VALUE_COUNT] = -1};
    for (struct thrift_field field = {0}; thrift_next(cursor, &field);) {
        page->has_crc |= field.id == PAGE_CRC;
        if (field.id <= PAGE_CRC)
            page->header[field.id] = thrift_integer(cursor, field);
        else if (field.id == PAGE_V1 || field.id == PAGE_DICTIONARY || field.id == PAGE_V2)
            thrift_integers(cursor, field, page->details, COUNT_OF(page->details));
        else
            thrift_skip(cursor, field);
    }
    page->stored = cursor_take(cursor, (uint64_t)page->header[PAGE_STORED_SIZE]);
    int64_t size = page->header[PAGE_SIZE];
    int64_t count = page->details[VALUE_COUNT];
    if (cursor->has_failed || size < 0 || count < 0 || count > INT32_MAX)
        return damaged(reader);

    struct parquet_file *file = reader->file;
    if (size > PARQUET_BYTES_MAX)
        return parquet_refuse(file, "a page is over %zu MiB", PARQUET_BYTES_MAX / MIB);
    file->page_bytes += (size_t)max_i64(size, (int64_t)page->stored.size);
    if (file->page_bytes > PARQUET_PAGE_BYTES_TOTAL_MAX)
        return parquet_refuse(file, "it needs over %zu MiB of pages",
                              PARQUET_PAGE_BYTES_TOTAL_MAX / MIB);
    return !page->has_crc ||
           crc32_z(0, page->stored.data, page->stored.size) == (uint32_t)page->header[PAGE_CRC] ||
           parquet_refuse(file, "a page does not match its checksum");
}

static struct parquet_values new_values(struct arena *arena, size_t count)
{
    return (struct parquet_values){arena_alloc(arena, count * sizeof(struct parquet_value)), count};
}

static bool read_dictionary(struct column_reader *reader, struct arena *arena,
                            const struct page *page)
{
    int64_t encoding = page->details[DICTIONARY_ENCODING];
    if (reader->dictionary.items ||
        (encoding != PARQUET_PLAIN && encoding != PARQUET_PLAIN_DICTIONARY))
        return damaged(reader);
    if (page->details[VALUE_COUNT] > PARQUET_ENTRIES_MAX)
        return too_many(reader);
    reader->dictionary = new_values(arena, (size_t)page->details[VALUE_COUNT]);
    struct bytes data = {0};
    return reader->dictionary.count == 0 ||
           (parquet_decompress(reader->file, arena, reader->column->chunk.codec, page->stored,
                               page->header[PAGE_SIZE], &data) &&
            parquet_decode(reader->file, arena, reader->column->type, PARQUET_PLAIN, data,
                           (struct parquet_values){0}, reader->dictionary));
}

static unsigned width_of(uint32_t level_max)
{
    unsigned width = 0;
    while (level_max >> width)
        width++;
    return width;
}

/* Adds an entry for each level at which the parent is present, and counts those with a value. */
static bool add_entries(struct column_reader *reader, const struct page *page,
                        struct parquet_runs runs, size_t *out_value_count)
{
    const struct parquet_levels *levels = &reader->column->levels;
    *out_value_count = 0;
    for (uint64_t left = (uint64_t)page->details[VALUE_COUNT]; left > 0;) {
        uint32_t level = 0;
        uint64_t count = parquet_runs_next(&runs, &level);
        if (count == 0 || level > levels->value)
            return damaged(reader);
        count = count < left ? count : left;
        left -= count;
        if (level < levels->parent)
            continue;
        if (reader->entries->count + count > PARQUET_ENTRIES_MAX)
            return too_many(reader);
        *out_value_count += level == levels->value ? count : 0;
        while (count-- > 0)
            LIST_ADD(reader->arena, reader->entries, (struct parquet_entry){.level = level});
    }
    return true;
}

static bool keep_text(struct column_reader *reader, struct bytes bytes, const char **out)
{
    struct parquet_file *file = reader->file;
    file->value_bytes += bytes.size;
    if (file->value_bytes > PARQUET_BYTES_MAX)
        return parquet_refuse(file, "its metadata is over %zu MiB", PARQUET_BYTES_MAX / MIB);
    *out = arena_copy(reader->arena, bytes.data, bytes.size);
    return (strlen(*out) == bytes.size && utf8_valid_size(*out, bytes.size) == bytes.size) ||
           parquet_refuse(file, "a string is not UTF-8, or holds a NUL");
}

/* Gives the last `count` entries that have a value their values. */
static bool add_values(struct column_reader *reader, int64_t encoding, struct bytes data,
                       size_t count)
{
    const struct parquet_column *column = reader->column;
    struct parquet_values values = new_values(reader->page_arena, count);
    if (!parquet_decode(reader->file, reader->page_arena, column->type, encoding, data,
                        reader->dictionary, values))
        return false;
    for (size_t at = reader->entries->count; count > 0;) {
        struct parquet_entry *entry = &reader->entries->items[--at];
        if (entry->level != column->levels.value)
            continue;
        const struct parquet_value *value = &values.items[--count];
        entry->integer = value->integer;
        if (column->type == PARQUET_BYTE_ARRAY && !keep_text(reader, value->bytes, &entry->text))
            return false;
    }
    return true;
}

static struct parquet_runs take_v1_levels(struct cursor *cursor, int64_t encoding,
                                          uint32_t level_max, int64_t count)
{
    struct parquet_runs runs = {.width = width_of(level_max),
                                .is_bit_packed = encoding == PARQUET_BIT_PACKED};
    if (level_max == 0)
        return runs;
    cursor->has_failed |= encoding != PARQUET_RLE && encoding != PARQUET_BIT_PACKED;
    uint64_t size =
        runs.is_bit_packed ? ((uint64_t)count * runs.width + 7) / 8 : cursor_fixed(cursor, 4);
    runs.cursor.rest = cursor_take(cursor, size);
    return runs;
}

static bool read_v1(struct column_reader *reader, const struct page *page)
{
    const struct parquet_column *column = reader->column;
    const int64_t *details = page->details;
    struct cursor cursor = {0};
    if (!parquet_decompress(reader->file, reader->page_arena, column->chunk.codec, page->stored,
                            page->header[PAGE_SIZE], &cursor.rest))
        return false;
    take_v1_levels(&cursor, details[V1_REPETITION_ENCODING], column->levels.repetition_max,
                   details[VALUE_COUNT]);
    struct parquet_runs runs = take_v1_levels(&cursor, details[V1_DEFINITION_ENCODING],
                                              column->levels.value, details[VALUE_COUNT]);
    if (cursor.has_failed)
        return damaged(reader);
    size_t count = 0;
    return add_entries(reader, page, runs, &count) &&
           add_values(reader, details[V1_ENCODING], cursor.rest, count);
}

/* In a v2 page only the values are compressed. */
static bool read_v2(struct column_reader *reader, const struct page *page)
{
    const struct parquet_column *column = reader->column;
    const int64_t *details = page->details;
    struct cursor cursor = {page->stored};
    struct parquet_runs runs = {.width = width_of(column->levels.value)};
    cursor_take(&cursor, (uint64_t)details[V2_REPETITION_SIZE]);
    runs.cursor.rest = cursor_take(&cursor, (uint64_t)details[V2_DEFINITION_SIZE]);
    int64_t size = page->header[PAGE_SIZE] - (int64_t)(page->stored.size - cursor.rest.size);
    if (cursor.has_failed || size < 0)
        return damaged(reader);
    size_t count = 0;
    if (!add_entries(reader, page, runs, &count))
        return false;
    struct bytes data = cursor.rest;
    if (count > 0 && details[V2_IS_COMPRESSED] != 0 &&
        !parquet_decompress(reader->file, reader->page_arena, column->chunk.codec, cursor.rest,
                            size, &data))
        return false;
    return add_values(reader, details[V2_ENCODING], data, count);
}

static bool read_data_page(struct column_reader *reader, const struct page *page)
{
    int64_t type = page->header[PAGE_TYPE];
    if (type != DATA_PAGE && type != DATA_PAGE_V2)
        return parquet_refuse(reader->file, "a page is of an unknown kind");
    reader->page_arena = arena_new();
    bool ok = type == DATA_PAGE ? read_v1(reader, page) : read_v2(reader, page);
    arena_free(reader->page_arena);
    return ok;
}

bool parquet_read_column(struct parquet_file *file, struct arena *arena,
                         const struct parquet_column *column, struct bytes chunk,
                         struct parquet_entries *out)
{
    struct column_reader reader = {.file = file, .column = column, .arena = arena, .entries = out};
    struct arena *dictionary_arena = arena_new();
    struct cursor cursor = {chunk};
    int64_t left = column->chunk.value_count;
    bool ok = true;
    while (ok && left > 0) {
        struct page page;
        ok = take_page(&reader, &cursor, &page);
        if (ok && page.header[PAGE_TYPE] == DICTIONARY_PAGE) {
            ok = read_dictionary(&reader, dictionary_arena, &page);
        } else if (ok) {
            ok = read_data_page(&reader, &page);
            left -= page.details[VALUE_COUNT];
        }
    }
    arena_free(dictionary_arena);
    return ok && (left == 0 || damaged(&reader));
}
