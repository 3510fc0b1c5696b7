/* Files that hold a credential. An error names the variable, never the contents. */
#pragma once
#include "lakesync/base/encoding.h"
#include "lakesync/base/error.h"

/* The whole of a file of at most 128 KiB that is not empty, followed by a NUL. */
MUST_USE bool secret_file_read(struct arena *arena, const char *variable, const char *path,
                               struct bytes *out, struct error *err);
