#include "lakesync/onelake/parquet_writer.h"

#include <assert.h>
#include <string.h>

#include "lakesync/base/text.h"

/* Thrift's compact protocol, in which Parquet writes its headers and its footer. */

enum thrift_type {
    THRIFT_TRUE = 1,
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_TEXT = 8,
    THRIFT_LIST = 9,
    THRIFT_STRUCT = 12
};

struct thrift {
    struct buffer file;
    int depth;
    int last_field[8]; /* Of each open struct: a field's number is written as the step from it. */
};

static void put_byte(struct thrift *out, unsigned byte)
{
    buffer_add(&out->file, &(unsigned char){(unsigned char)byte}, 1);
}

static void put_varint(struct thrift *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put_byte(out, 0x80 | (value & 0x7F));
    put_byte(out, (unsigned)value);
}

static void put_text(struct thrift *out, const char *text)
{
    put_varint(out, strlen(text));
    buffer_add_text(&out->file, text);
}

static void put_field(struct thrift *out, int field, enum thrift_type type)
{
    int step = field - out->last_field[out->depth];
    assert(step > 0 && step < 16);
    out->last_field[out->depth] = field;
    put_byte(out, (unsigned)step << 4 | type);
}

/* No number here is negative, so its zigzag form is its double. */
static void put_number(struct thrift *out, int field, enum thrift_type type, size_t value)
{
    put_field(out, field, type);
    put_varint(out, value * 2);
}

static void put_list(struct thrift *out, int field, enum thrift_type type, unsigned count)
{
    put_field(out, field, THRIFT_LIST);
    put_byte(out, count << 4 | type);
}

/* `field` is 0 for a struct that stands alone or in a list. */
static void open_struct(struct thrift *out, int field)
{
    if (field > 0)
        put_field(out, field, THRIFT_STRUCT);
    out->last_field[++out->depth] = 0;
}

static void close_structs(struct thrift *out, int count)
{
    for (; count > 0; count--, out->depth--)
        put_byte(out, 0);
}

/* Parquet. Field numbers are those of parquet.thrift. */

enum {
    TYPE_INT32 = 1,
    TYPE_INT64 = 2,
    DATA_PAGE = 0,
    PLAIN = 0,
    RLE = 3,
    REQUIRED = 0,
    UNCOMPRESSED = 0,
    TIMESTAMP_MICROS = 10
};

struct column {
    const char *name;
    size_t type;
    size_t width;
    uint64_t first;
    uint64_t step;
    size_t offset;
    size_t size; /* With its page's header. */
};

static void put_little_endian(struct thrift *out, uint64_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        put_byte(out, value >> 8 * i & 0xFF);
}

static void put_page(struct thrift *out, struct column *column, size_t rows)
{
    column->offset = out->file.size;
    open_struct(out, 0); /* PageHeader */
    put_number(out, 1, THRIFT_I32, DATA_PAGE);
    put_number(out, 2, THRIFT_I32, rows * column->width);
    put_number(out, 3, THRIFT_I32, rows * column->width);
    open_struct(out, 5); /* DataPageHeader */
    put_number(out, 1, THRIFT_I32, rows);
    put_number(out, 2, THRIFT_I32, PLAIN);
    put_number(out, 3, THRIFT_I32, RLE); /* Of levels, which a required column has none of. */
    put_number(out, 4, THRIFT_I32, RLE);
    close_structs(out, 2);
    for (size_t row = 0; row < rows; row++)
        put_little_endian(out, column->first + row * column->step, column->width);
    column->size = out->file.size - column->offset;
}

static void put_timestamp_type(struct thrift *out)
{
    put_number(out, 6, THRIFT_I32, TIMESTAMP_MICROS); /* For older readers. */
    open_struct(out, 10);                             /* LogicalType */
    open_struct(out, 8);                              /* TimestampType */
    put_field(out, 1, THRIFT_TRUE); /* In UTC, or the SQL endpoint would leave the column out. */
    open_struct(out, 2);            /* TimeUnit */
    open_struct(out, 2);            /* MicroSeconds */
    close_structs(out, 4);
}

static void put_schema(struct thrift *out, const struct column *columns, unsigned count)
{
    put_list(out, 2, THRIFT_STRUCT, 1 + count);
    open_struct(out, 0); /* SchemaElement */
    put_field(out, 4, THRIFT_TEXT);
    put_text(out, "schema");
    put_number(out, 5, THRIFT_I32, count);
    close_structs(out, 1);
    for (const struct column *column = columns; column < columns + count; column++) {
        open_struct(out, 0);
        put_number(out, 1, THRIFT_I32, column->type);
        put_number(out, 3, THRIFT_I32, REQUIRED);
        put_field(out, 4, THRIFT_TEXT);
        put_text(out, column->name);
        if (column->type == TYPE_INT64)
            put_timestamp_type(out);
        close_structs(out, 1);
    }
}

static void put_chunk(struct thrift *out, const struct column *column, size_t rows)
{
    open_struct(out, 0); /* ColumnChunk */
    put_number(out, 2, THRIFT_I64, 0);
    open_struct(out, 3); /* ColumnMetaData */
    put_number(out, 1, THRIFT_I32, column->type);
    put_list(out, 2, THRIFT_I32, 1);
    put_varint(out, PLAIN);
    put_list(out, 3, THRIFT_TEXT, 1);
    put_text(out, column->name);
    put_number(out, 4, THRIFT_I32, UNCOMPRESSED);
    put_number(out, 5, THRIFT_I64, rows);
    put_number(out, 6, THRIFT_I64, column->size);
    put_number(out, 7, THRIFT_I64, column->size);
    put_number(out, 9, THRIFT_I64, column->offset);
    close_structs(out, 2);
}

static void put_footer(struct thrift *out, const struct column *columns, unsigned count,
                       size_t rows)
{
    size_t start = out->file.size;
    open_struct(out, 0); /* FileMetaData */
    put_number(out, 1, THRIFT_I32, 1);
    put_schema(out, columns, count);
    put_number(out, 3, THRIFT_I64, rows);
    put_list(out, 4, THRIFT_STRUCT, 1);
    open_struct(out, 0); /* RowGroup */
    put_list(out, 1, THRIFT_STRUCT, count);
    for (const struct column *column = columns; column < columns + count; column++)
        put_chunk(out, column, rows);
    put_number(out, 2, THRIFT_I64, start - columns[0].offset);
    put_number(out, 3, THRIFT_I64, rows);
    close_structs(out, 1);
    put_field(out, 6, THRIFT_TEXT);
    put_text(out, "lakesync version " LAKESYNC_VERSION);
    close_structs(out, 1);
    put_little_endian(out, out->file.size - start, 4);
}

struct bytes parquet_write(struct arena *arena, int32_t rows, int64_t timestamp_us)
{
    struct column columns[] = {
        {"id", TYPE_INT32, sizeof(int32_t), 1, 1},
        {"timestamp", TYPE_INT64, sizeof(int64_t), (uint64_t)timestamp_us, 0},
    };
    struct thrift out = {.file.arena = arena};
    buffer_add_text(&out.file, "PAR1");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        put_page(&out, &columns[i], (size_t)rows);
    put_footer(&out, columns, COUNT_OF(columns), (size_t)rows);
    buffer_add_text(&out.file, "PAR1");
    return (struct bytes){(const unsigned char *)out.file.data, out.file.size};
}
