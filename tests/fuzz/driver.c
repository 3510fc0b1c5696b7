#include "driver.h"

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    fuzz(arena, arena_copy(arena, data, size), size);
    arena_free(arena);
    return 0;
}

static int64_t fixed_now_ms(void *self)
{
    (void)self;
    return 1800000000 * SECOND_MS;
}

const struct clock fixed_clock = {.now_ms = fixed_now_ms};

void assert_utf8(const char *text)
{
    assert(!text || utf8_valid_size(text, strlen(text)) == strlen(text));
}

void assert_presentable(const struct error *err)
{
    assert(err->code != ERROR_NONE && !text_is_empty(err->message) && !text_is_empty(err->hint));
    assert_utf8(err->message);
    assert_utf8(err->cause);
    assert_utf8(err->request_id);
}

struct headers take_headers(struct arena *arena, char **text)
{
    struct headers headers = {0};
    for (char *line = strsep(text, "\n"); !text_is_empty(line); line = strsep(text, "\n")) {
        const char *name = text_copy(arena, strsep(&line, ":"));
        LIST_ADD(arena, &headers, (struct header){name, text_trim(arena, text_or(line, ""))});
    }
    return headers;
}

static bool play(void *self, struct arena *arena, const struct call *call, struct reply *out_reply,
                 struct error *err)
{
    assert(text_is_plain(call->url, ":/?=&%@-._~"));
    struct script *script = self;
    char *text = strsep(&script->rest, "~");
    int64_t status = 0;
    if (!text_to_integer(strsep(&text, "\n"), 100, 599, &status))
        return FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "the script has no answer");
    out_reply->status = (int)status;
    out_reply->headers = take_headers(arena, &text);
    out_reply->body = text_copy(arena, text_or(text, ""));
    out_reply->body_size = strlen(out_reply->body);
    script->last = *out_reply;
    return true;
}

struct transport script_transport(struct script *script)
{
    return (struct transport){play, script};
}
