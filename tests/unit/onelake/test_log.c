/* Reading Delta logs, from a OneLake that is made of a few strings. */
#include <inttypes.h>
#include <stdlib.h>

#include "../unit.h"
#include "lakesync/onelake/actions.h"
#include "lakesync/onelake/onelake.h"

#define WRITE "{\"add\":{\"path\":\"a\",\"dataChange\":true}}\n"
#define OPTIMIZE "{\"add\":{\"path\":\"a\",\"dataChange\":false}}\n"
#define ALTER "{\"metaData\":{\"format\":{}}}\n"
#define WRITTEN_AT "Fri, 15 Jan 2027 07:00:00 GMT"

/* Every table has this log, but one whose name starts with "busy" answers 503. */
struct lake {
    const char *commits[40]; /* NULL for one that has been cleaned up. */
    int calls;
};

static void send_range(struct arena *arena, const struct call *call, const char *content,
                       struct reply *out)
{
    int64_t size = (int64_t)strlen(content);
    int64_t first = strtoll(headers_get(&call->headers, "Range") + strlen("bytes="), NULL, 10);
    /* Less than was asked for, so that short commits take many ranges. */
    int64_t end = min_i64(size, first + 30);
    out->status = 206;
    out->body_size = (size_t)(end - first);
    out->body = arena_copy(arena, content + first, out->body_size);
    LIST_ADD(arena, &out->headers,
             (struct header){"Content-Range",
                             text_format(arena, "bytes %" PRId64 "-%" PRId64 "/%" PRId64, first,
                                         end - 1, size)});
}

static bool answer(void *self, struct arena *arena, const struct call *call, struct reply *out,
                   struct error *err)
{
    (void)err;
    struct lake *lake = self;
    const char *file = strstr(call->url, "_delta_log/");
    long version = file ? strtol(file + strlen("_delta_log/"), NULL, 10) : 0;
    lake->calls++;
    out->status = strstr(call->url, "/busy") ? 503 : file && lake->commits[version] ? 200 : 404;
    if (out->status == 404)
        LIST_ADD(arena, &out->headers, (struct header){"x-ms-error-code", "PathNotFound"});
    if (out->status != 200)
        return true;
    LIST_ADD(arena, &out->headers, (struct header){"Last-Modified", WRITTEN_AT});
    LIST_ADD(arena, &out->headers, (struct header){"ETag", text_format(arena, "\"%ld\"", version)});
    if (text_equal(call->method, "GET"))
        send_range(arena, call, lake->commits[version], out);
    return true;
}

static struct onelake onelake_of(struct lake *lake)
{
    return (struct onelake){{answer, lake}, .dfs_url = "dfs", "blob",
                            "workspace",    "item",           .clock = &system_clock};
}

/* Stores the search between calls, as a worker does. */
static struct log_search finish(struct arena *arena, struct lake *lake, struct log_search search)
{
    struct onelake onelake = onelake_of(lake);
    for (int calls = 0; search.state == FACT_NOT_ASKED; calls++) {
        struct error err;
        lake->calls = 0;
        assert_true(
            onelake_search_log(&onelake, arena, (struct table_name){.name = "t"}, &search, &err));
        assert_in_range(lake->calls, 0, 20);
        assert_in_range(calls, 0, 20);
        const char *stored = record_pack(arena, &log_search_shape, &search);
        search = (struct log_search){0};
        assert_true(record_unpack(arena, &log_search_shape, stored, &search));
    }
    return search;
}

static int64_t version_of(struct commit commit)
{
    return commit.at_ms != 0 ? commit.version : -1;
}

static void a_search_finds_the_newest_changes_within_its_bounds(void **state)
{
    static const struct {
        struct log_search search;
        enum fact_state state;
        int64_t change, schema_change;
    } cases[] = {
        {{.next_version = 5}, FACT_KNOWN, 4, -1},
        {{.next_version = 5, .after_version = 4}, FACT_KNOWN, -1, -1},
        {{.next_version = 5, .from_ms = INT64_MAX / 2048}, FACT_KNOWN, -1, -1},
        {{.next_version = 5, .wants_schema = true}, FACT_KNOWN, 4, 3},
        {{.next_version = 5, .wants_schema = true, .passed_version = 3, "3"}, FACT_KNOWN, 4, -1},
        {{.next_version = 5, .wants_schema = true, .passed_version = 5, "5"}, FACT_KNOWN, 4, -1},
        {{.next_version = 5, .wants_schema = true, .passed_version = 2, "2"}, FACT_KNOWN, 4, 3},
        {{.next_version = 5, .wants_schema = true, .passed_version = 3, "old"}, FACT_KNOWN, 4, 3},
        {{.next_version = 2, .wants_schema = true}, FACT_UNAVAILABLE, 2, -1},
        {{.next_version = 6}, FACT_UNAVAILABLE, -1, -1},
    };
    struct lake lake = {{ALTER, NULL, WRITE, WRITE ALTER, WRITE, OPTIMIZE, OPTIMIZE "{\"add\":"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct log_search found = finish(*state, &lake, cases[i].search);
        if (found.state != cases[i].state || version_of(found.change) != cases[i].change ||
            version_of(found.schema_change) != cases[i].schema_change)
            fail_msg("case %zu: %s", i, record_pack(*state, &log_search_shape, &found));
    }
}

static void a_search_resumes_between_commits_and_within_one(void **state)
{
    struct buffer large = {.arena = *state};
    struct lake lake = {0};
    for (size_t version = 1; version < COUNT_OF(lake.commits); version++) {
        lake.commits[version] = OPTIMIZE;
        buffer_add_text(&large, OPTIMIZE);
    }
    buffer_add_text(&large, WRITE);
    lake.commits[0] = buffer_text(&large);
    struct log_search search = {.next_version = COUNT_OF(lake.commits) - 1, .after_version = -1};
    assert_int_equal(version_of(finish(*state, &lake, search).change), 0);
}

static void a_search_does_not_resume_within_a_commit_that_was_replaced(void **state)
{
    struct lake lake = {{NULL, WRITE OPTIMIZE}};
    struct log_search search = {.next_version = 1, .next_offset = sizeof WRITE - 1, "old"};
    assert_int_equal(version_of(finish(*state, &lake, search).change), 1);
}

static void tables_that_keep_failing_stay_unasked_and_let_the_others_be_read(void **state)
{
    struct lake lake = {0};
    struct onelake onelake = onelake_of(&lake);
    struct heads heads = {0};
    for (int i = 0; i < 20; i++)
        LIST_ADD(*state, &heads, (struct head){{.name = i == 15 ? "sound" : "busy"}});
    for (int calls = 0; calls < 20; calls++) {
        struct error err;
        assert_false(onelake_read_heads(&onelake, *state, &heads, 4, &err));
        assert_int_equal(err.fault, FAULT_PASSING);
    }
    EACH(head, &heads) {
        assert_int_equal(head->state, head == &heads.items[15] ? FACT_KNOWN : FACT_NOT_ASKED);
        assert_in_range(head->faults, 10, 20);
    }
}

static struct actions parse(struct arena *arena, const char *commit)
{
    struct actions_parser parser = {.line.arena = arena};
    actions_parse(&parser, bytes_of(commit));
    actions_finish(&parser);
    return parser.actions;
}

static void only_an_actions_own_members_say_what_it_changes(void **state)
{
    static const struct {
        const char *commit;
        bool changes_table;
    } cases[] = {
        {"{\"add\":{\"tags\":{\"dataChange\":false}}}", true},
        {"{\"add\":{\"stats\":\"\\\"dataChange\\\":false\"}}", true},
        {"{\"\\u0061dd\":{\"path\":\"}\\\\\",\"dataChange\":true}}", true},
        {"{\"add\":{\"tags\":{\"a\":[\"]}\"]}, \"dataChange\" : false}}\r\n\r\n", false},
        {"{\"commitInfo\":{\"metaData\":{}},\"add\":null,\"protocol\":null}", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct actions actions = parse(*state, cases[i].commit);
        if (actions.is_damaged || actions.changes_table != cases[i].changes_table)
            fail_msg("%s", cases[i].commit);
    }
}

static void an_action_with_too_many_members_counts_as_a_change(void **state)
{
    struct buffer line = {.arena = *state};
    buffer_add_text(&line, "{\"add\":{");
    for (int i = 0; i < 10000; i++)
        buffer_format(&line, "\"member%d\":0,", i);
    buffer_add_text(&line, "\"dataChange\":true}}");
    struct actions actions = parse(*state, buffer_text(&line));
    assert_true(actions.changes_table && !actions.is_damaged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_search_finds_the_newest_changes_within_its_bounds),
        TEST(a_search_resumes_between_commits_and_within_one),
        TEST(a_search_does_not_resume_within_a_commit_that_was_replaced),
        TEST(tables_that_keep_failing_stay_unasked_and_let_the_others_be_read),
        TEST(only_an_actions_own_members_say_what_it_changes),
        TEST(an_action_with_too_many_members_counts_as_a_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
