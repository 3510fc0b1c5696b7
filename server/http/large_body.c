/* A response's body, held compressed in pieces, so that a slow reader costs little memory. */
#include <string.h>

#include "adapter.h"
#include "lakesync/base/compression.h"

struct large_body {
    struct arena *arena;
    size_t size;
    LIST_OF(struct bytes);
};

struct large_body *large_body_new(const char *text, size_t size)
{
    struct arena *arena = arena_new();
    struct large_body *body = arena_alloc(arena, sizeof *body);
    *body = (struct large_body){arena, size};
    for (size_t at = 0; at < size; at += BODY_PIECE_SIZE) {
        struct bytes piece = {(const unsigned char *)text + at,
                              (size_t)min_i64((int64_t)(size - at), BODY_PIECE_SIZE)};
        LIST_ADD(arena, body, compress_bytes(arena, piece));
    }
    return body;
}

void large_body_free(struct large_body *body)
{
    if (body)
        arena_free(body->arena);
}

static ssize_t read_piece(void *context, uint64_t position, char *out, size_t size_max)
{
    const struct large_body *body = context;
    struct arena *scratch = arena_new();
    struct bytes piece;
    size_t offset = position % BODY_PIECE_SIZE;
    ssize_t size = MHD_CONTENT_READER_END_WITH_ERROR;
    if (decompress_bytes(scratch, body->items[position / BODY_PIECE_SIZE], BODY_PIECE_SIZE,
                         &piece)) {
        size = min_i64((int64_t)(piece.size - offset), (int64_t)size_max);
        memcpy(out, piece.data + offset, (size_t)size);
    }
    arena_free(scratch);
    return size;
}

struct MHD_Response *large_body_response(struct large_body *body)
{
    return MHD_create_response_from_callback(body->size, BODY_PIECE_SIZE, read_piece, body, NULL);
}
