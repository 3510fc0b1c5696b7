#include "lakesync/base/compression.h"

#include <zstd.h>

struct bytes compress_bytes(struct arena *arena, struct bytes bytes)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        out_of_memory();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t capacity = ZSTD_compressBound(bytes.size);
    void *frame = arena_resize(arena, NULL, capacity);
    size_t size = ZSTD_compress2(context, frame, capacity, bytes.data, bytes.size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size))
        out_of_memory();
    return (struct bytes){arena_resize(arena, frame, size), size};
}

bool decompress_bytes(struct arena *arena, struct bytes frame, size_t size_max, struct bytes *out)
{
    /* An unknown size and an error are both given as huge sizes. */
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (size > size_max)
        return false;
    unsigned char *data = arena_alloc(arena, size + 1);
    *out = (struct bytes){data, size};
    return ZSTD_decompress(data, size, frame.data, frame.size) == size;
}
