/* Finding the head of a log that is too long to list, from a version that was known earlier. */
#include <stdlib.h>

#include "../unit.h"
#include "lakesync/onelake/onelake.h"

#define WRITTEN_AT "Fri, 15 Jan 2027 07:00:00 GMT"

enum { HEAD = 520000 };

static void send_first_page(struct arena *arena, struct reply *out)
{
    struct buffer page = {.arena = arena};
    for (int version = 0; version < 1000; version++)
        buffer_format(&page, "%s{\"name\":\"log/%020d.json\",\"lastModified\":\"" WRITTEN_AT "\"}",
                      version == 0 ? "{\"paths\":[" : ",", version);
    buffer_add_text(&page, "]}");
    *out = (struct reply){200, .body = page.data, .body_size = page.size};
    LIST_ADD(arena, &out->headers, (struct header){"x-ms-continuation", "more"});
}

/* The log has every commit up to HEAD, and no _last_checkpoint. */
static bool answer(void *calls, struct arena *arena, const struct call *call, struct reply *out,
                   struct error *err)
{
    (void)err;
    const char *file = strstr(call->url, "_delta_log/");
    ++*(int *)calls;
    assert_null(strstr(call->url, "continuation="));
    if (!file) {
        send_first_page(arena, out);
    } else if (strstr(file, ".json") && strtoll(strchr(file, '/') + 1, NULL, 10) <= HEAD) {
        out->status = 200;
        LIST_ADD(arena, &out->headers, (struct header){"Last-Modified", WRITTEN_AT});
        LIST_ADD(arena, &out->headers, (struct header){"ETag", "\"0x1\""});
    } else {
        out->status = 404;
        LIST_ADD(arena, &out->headers, (struct header){"x-ms-error-code", "BlobNotFound"});
    }
    return true;
}

static int64_t time_of_writing(void *self)
{
    (void)self;
    int64_t at_ms = 0;
    assert_true(time_parse(WRITTEN_AT, &at_ms));
    return at_ms;
}

static void a_known_version_changes_the_cost_but_never_the_head(void **state)
{
    static const struct {
        struct maybe_integer known_version;
        int calls_max;
    } cases[] = {
        {{true, HEAD}, 5}, {{true, HEAD - 3}, 9},   {{true, 5}, 43}, {{true, HEAD + 1}, 43},
        {{true, -1}, 43},  {{true, INT64_MAX}, 43}, {{false}, 43},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int calls = 0;
        struct clock clock = {time_of_writing};
        struct onelake onelake = {{answer, &calls}, &clock, NULL, "dfs", "blob", "space", "item"};
        struct head head = {{.name = "t"}, .known_version = cases[i].known_version};
        struct error err;
        assert_true(onelake_read_heads(&onelake, *state, &(struct heads){&head, 1, 1}, 1, &err));
        assert_int_equal(head.commit.version, HEAD);
        assert_string_equal(head.etag, "0x1");
        assert_in_range(calls, 1, cases[i].calls_max);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_known_version_changes_the_cost_but_never_the_head)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
