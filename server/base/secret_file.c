#include "lakesync/base/secret_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define FILE_SIZE_MAX (128 * KIB)

/* NULL, or what is wrong. */
static const char *read_whole(struct arena *arena, const char *path, struct bytes *out)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return strerrordesc_np(errno);
    unsigned char *data = arena_alloc(arena, FILE_SIZE_MAX + 1);
    *out = (struct bytes){data, fread(data, 1, FILE_SIZE_MAX + 1, file)};
    const char *problem = ferror(file) ? strerrordesc_np(errno) : NULL;
    (void)fclose(file);
    if (problem)
        return problem;
    if (out->size > FILE_SIZE_MAX)
        return "it is larger than 128 KiB";
    return out->size == 0 ? "it is empty" : NULL;
}

bool secret_file_read(struct arena *arena, const char *variable, const char *path,
                      struct bytes *out, struct error *err)
{
    const char *problem = read_whole(arena, path, out);
    if (!problem)
        return true;
    /* People paste a key or a token where its path belongs, so show only what is clearly a path. */
    bool is_path = path[0] == '/' || path[0] == '.';
    error_format(err, ERROR_CREDENTIAL_REJECTED, "cannot read the file that %s names%s%.200s: %s",
                 variable, is_path ? ", " : "", is_path ? path : "", problem);
    err->hint = "Check that the file is mounted, and that the service's user may read it.";
    return false;
}
