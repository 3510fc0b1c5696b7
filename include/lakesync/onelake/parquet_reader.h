/* The parts of the Parquet reader behind checkpoint_read(). They read members of top-level structs
 * that are null in nearly every row. Numbers are those of the format's parquet.thrift. */
#pragma once
#include "lakesync/base/text.h"
#include "lakesync/onelake/checkpoint.h"
#include "lakesync/onelake/parquet_cursor.h"

enum {
    PARQUET_BYTES_MAX = 2 * MIB, /* Of one read, of one page, and of all decoded values. */
    PARQUET_ENTRIES_MAX = 4096,  /* Of one list, map or dictionary. */
    PARQUET_READS_MAX = 512,
    PARQUET_PAGE_BYTES_TOTAL_MAX = 16 * MIB,
};

enum parquet_type { PARQUET_INT32 = 1, PARQUET_BYTE_ARRAY = 6 };

enum parquet_encoding {
    PARQUET_PLAIN = 0,
    PARQUET_PLAIN_DICTIONARY = 2,
    PARQUET_RLE = 3,
    PARQUET_BIT_PACKED = 4,
    PARQUET_DELTA_BINARY_PACKED = 5,
    PARQUET_DELTA_LENGTH_BYTE_ARRAY = 6,
    PARQUET_DELTA_BYTE_ARRAY = 7,
    PARQUET_RLE_DICTIONARY = 8,
};

/* ---- The file: parquet_file.c ---- */

struct parquet_file {
    const struct byte_source *source;
    struct arena *arena;
    struct error *err; /* For the source's failure. */
    bool has_source_failed;
    const char *trouble;
    struct bytes tail; /* The file's last bytes, which are fetched once. */
    int reads;
    size_t page_bytes;
    size_t value_bytes;
};

/* Says why the file cannot be read, unless a reason is already known. Always false. */
PRINTF_LIKE(2, 3) bool parquet_refuse(struct parquet_file *file, const char *format, ...);
MUST_USE bool parquet_fetch(struct parquet_file *file, struct arena *arena, int64_t offset,
                            int64_t size, struct bytes *out);
MUST_USE bool parquet_decompress(struct parquet_file *file, struct arena *arena, int64_t codec,
                                 struct bytes packed, int64_t size, struct bytes *out);

/* ---- The schema and the row groups: parquet_footer.c ---- */

/* A column's pages in one row group. */
struct parquet_chunk {
    int64_t offset;
    int64_t size;
    int64_t codec;
    int64_t value_count; /* With nulls. */
    int64_t null_count;  /* Or -1. */
};

/* The least definition level at which each thing on the way to a value is present. */
struct parquet_levels {
    uint32_t parent;
    uint32_t member;
    uint32_t element; /* Of a list or a map. */
    uint32_t value;
    uint32_t repetition_max;
};

struct parquet_column {
    uint64_t index;
    int64_t type;
    struct parquet_levels levels;
    struct parquet_chunk chunk; /* In the current row group. */
};

/* The caller gives the names, and the footer gives the rest. */
struct parquet_member {
    const char *parent;
    const char *name;
    size_t column_count; /* 0 if the file lacks it. May be more than `columns` holds. */
    struct parquet_column columns[2];
};

struct parquet_footer {
    struct parquet_file *file;
    struct parquet_member *members;
    size_t member_count;
    struct cursor cursor;
    struct arena *window; /* Holds the part of the footer that is being read. */
    int64_t window_end;
    int64_t end;
    uint64_t column_count;
    uint64_t row_groups_left;
};

/* Reads the schema. Set the first three members before, and close the footer in any case. */
MUST_USE bool parquet_footer_open(struct parquet_footer *footer);
/* Sets the chunk of each member's columns. Requires that a row group is left. */
MUST_USE bool parquet_footer_next_row_group(struct parquet_footer *footer);
void parquet_footer_close(struct parquet_footer *footer);

/* ---- Levels and values: parquet_encoding.c ---- */

/* Small numbers in the RLE or BIT_PACKED encoding. Set the first three members. */
struct parquet_runs {
    struct cursor cursor;
    unsigned width; /* In bits, up to 32. */
    bool is_bit_packed;
    struct bytes packed;
    uint64_t packed_at;
    uint64_t packed_count;
};

/* Reads a number, and returns how many times it stands in a row: 0 if the data is damaged. */
uint64_t parquet_runs_next(struct parquet_runs *runs, uint32_t *out);

struct parquet_value {
    int32_t integer;
    struct bytes bytes;
};

struct parquet_values {
    struct parquet_value *items;
    size_t count;
};

/* Fills `out`, whose count is set. Values may point into `data` and `dictionary`. */
MUST_USE bool parquet_decode(struct parquet_file *file, struct arena *arena, int64_t type,
                             int64_t encoding, struct bytes data, struct parquet_values dictionary,
                             struct parquet_values out);

/* ---- Pages: parquet_column.c ---- */

struct parquet_entry {
    uint32_t level;
    int32_t integer;
    const char *text; /* Valid UTF-8, or NULL. */
};

struct parquet_entries {
    LIST_OF(struct parquet_entry);
};

/* The entries of a chunk whose parent struct is not null. */
MUST_USE bool parquet_read_column(struct parquet_file *file, struct arena *arena,
                                  const struct parquet_column *column, struct bytes chunk,
                                  struct parquet_entries *out);
