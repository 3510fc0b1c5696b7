/* Zstandard, one frame at a time. */
#pragma once
#include "lakesync/base/encoding.h"

struct bytes compress_bytes(struct arena *arena, struct bytes bytes);
/* False if the frame is damaged, or holds more than `size_max`. The result is followed by a NUL. */
MUST_USE bool decompress_bytes(struct arena *arena, struct bytes frame, size_t size_max,
                               struct bytes *out);
