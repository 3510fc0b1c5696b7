/* Parquet checkpoints. tests/interop/checkpoints.py writes the seeds. */
#include "driver.h"
#include "lakesync/onelake/checkpoint.h"

static bool read_range(void *self, struct arena *arena, int64_t offset, int64_t size,
                       struct bytes *out, struct error *err)
{
    (void)err;
    const struct bytes *file = self;
    assert(offset >= 0 && size > 0 && size <= (int64_t)file->size - offset);
    *out = (struct bytes){arena_copy(arena, file->data + offset, (size_t)size), (size_t)size};
    return true;
}

static void assert_parses(struct arena *arena, const cJSON *action)
{
    struct error err;
    const char *text = action ? json_print(arena, action) : "{}";
    assert(cJSON_IsObject(json_parse(arena, text, strlen(text), &err)));
}

void fuzz(struct arena *arena, char *input, size_t size)
{
    void *data = input;
    struct bytes file = {data, size};
    struct byte_source source = {(int64_t)size, read_range, &file};
    struct checkpoint_actions actions;
    struct error err;
    assert(checkpoint_read(arena, &source, &actions, &err));
    assert(!actions.trouble || (!actions.metadata && !actions.protocol));
    assert_utf8(actions.trouble);
    assert_parses(arena, actions.metadata);
    assert_parses(arena, actions.protocol);
}
