/* Gets a Parquet file's bytes, from the source or out of a compressed page, within limits. */
#define ZLIB_CONST
#include <snappy-c.h>
#include <stdarg.h>
#include <stdio.h>
#include <zlib.h>
#include <zstd.h>

#include "lakesync/onelake/parquet_reader.h"

enum codec { UNCOMPRESSED, SNAPPY, GZIP, LZO, BROTLI, LZ4, ZSTD, LZ4_RAW };

static const char *const codec_names[] = {"none",   "Snappy", "gzip", "LZO",
                                          "Brotli", "LZ4",    "zstd", "LZ4"};

bool parquet_refuse(struct parquet_file *file, const char *format, ...)
{
    char text[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!file->trouble)
        file->trouble = text_copy(file->arena, text);
    return false;
}

bool parquet_fetch(struct parquet_file *file, struct arena *arena, int64_t offset, int64_t size,
                   struct bytes *out)
{
    const struct byte_source *source = file->source;
    if (offset < 0 || size <= 0 || size > source->size || offset > source->size - size)
        return parquet_refuse(file, "its footer points outside the file");
    if (size > PARQUET_BYTES_MAX)
        return parquet_refuse(file, "it needs a read of over %zu MiB", PARQUET_BYTES_MAX / MIB);

    int64_t tail_offset = source->size - (int64_t)file->tail.size;
    if (offset >= tail_offset) {
        *out = (struct bytes){file->tail.data + (offset - tail_offset), (size_t)size};
        return true;
    }
    if (++file->reads > PARQUET_READS_MAX)
        return parquet_refuse(file, "it needs over %d reads", PARQUET_READS_MAX);
    if (!source->read(source->self, arena, offset, size, out, file->err)) {
        file->has_source_failed = true;
        return false;
    }
    return out->size == (size_t)size || parquet_refuse(file, "it changed size while it was read");
}

static bool unpack_gzip(struct bytes packed, unsigned char *data, size_t size)
{
    enum { GZIP_WINDOW_BITS = MAX_WBITS + 16 };
    z_stream stream = {.next_in = packed.data, .avail_in = (uInt)packed.size};
    stream.next_out = data;
    stream.avail_out = (uInt)size;
    if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
        out_of_memory();
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return is_whole;
}

static bool unpack(int64_t codec, struct bytes packed, unsigned char *data, size_t size)
{
    if (codec == GZIP)
        return unpack_gzip(packed, data, size);
    if (codec == ZSTD)
        return ZSTD_decompress(data, size, packed.data, packed.size) == size;
    size_t got = size;
    snappy_status status =
        snappy_uncompress((const char *)packed.data, packed.size, (char *)data, &got);
    return status == SNAPPY_OK && got == size;
}

bool parquet_decompress(struct parquet_file *file, struct arena *arena, int64_t codec,
                        struct bytes packed, int64_t size, struct bytes *out)
{
    if (codec == UNCOMPRESSED) {
        *out = packed;
        return true;
    }
    if (codec < 0 || codec >= (int64_t)COUNT_OF(codec_names))
        return parquet_refuse(file, "its compression is of an unknown kind");
    if (codec != SNAPPY && codec != GZIP && codec != ZSTD)
        return parquet_refuse(file, "it is compressed with %s, not with Snappy, gzip or zstd",
                              codec_names[codec]);
    unsigned char *data = arena_alloc(arena, (size_t)size);
    *out = (struct bytes){data, (size_t)size};
    return unpack(codec, packed, data, out->size) ||
           parquet_refuse(file, "a page's %s data is damaged", codec_names[codec]);
}
