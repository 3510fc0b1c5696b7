/* Prints, as JSON, what checkpoint_read() finds in a local file and what that cost. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "lakesync/onelake/checkpoint.h"

struct local_file {
    int descriptor;
    int64_t reads;
    int64_t bytes;
};

static bool read_range(void *self, struct arena *arena, int64_t offset, int64_t size,
                       struct bytes *out, struct error *err)
{
    struct local_file *file = self;
    file->reads++;
    file->bytes += size;
    unsigned char *data = arena_alloc(arena, (size_t)size);
    *out = (struct bytes){data, (size_t)size};
    return pread(file->descriptor, data, out->size, offset) == size ||
           FAIL(err, ERROR_NOT_FOUND, "The file cannot be read.");
}

int main(int argc, char **argv)
{
    struct local_file file = {.descriptor = argc == 2 ? open(argv[1], O_RDONLY) : -1};
    if (file.descriptor < 0) {
        fputs("Usage: read_checkpoint FILE\n", stderr);
        return 2;
    }
    struct arena *arena = arena_new();
    struct byte_source source = {lseek(file.descriptor, 0, SEEK_END), read_range, &file};
    struct checkpoint_actions actions;
    struct error err;
    bool ok = checkpoint_read(arena, &source, &actions, &err);

    cJSON *result = json_object(arena);
    cJSON_AddItemToObject(result, "metaData", cJSON_Duplicate(actions.metadata, true));
    cJSON_AddItemToObject(result, "protocol", cJSON_Duplicate(actions.protocol, true));
    json_add_text(result, "trouble", ok ? actions.trouble : err.message);
    json_add_integer(result, "reads", file.reads);
    json_add_integer(result, "bytes", file.bytes);
    puts(json_print(arena, result));
    arena_free(arena);
    return !ok;
}
