#include "unit/unit.h"

#include "lakesync/sql/csv.h"
#include "lakesync/sql/queries.h"

#define HEADER "id,schema_name,table_name,log_version,blocked,total\n"

/* A route whose session is ready. Each query gets the next of `results`, inside `frame`. */
struct route {
    const char *results[3];
    const char *frame[2];
    size_t calls;
    const char *last_query;
    struct mcp_session session;
    struct fabric fabric;
    struct sql_catalog catalog;
    enum view_use view;
    struct error err;
};

static bool answer(void *self, struct arena *arena, const struct call *call, struct reply *out,
                   struct error *err)
{
    struct route *route = self;
    const cJSON *request = json_parse(arena, call->body, call->body_size, err);
    route->last_query = json_text(json_get(json_get(request, "params"), "arguments"), "query");
    cJSON *response = json_object(arena);
    json_add_text(response, "id", json_text(request, "id"));
    cJSON *content = cJSON_AddArrayToObject(cJSON_AddObjectToObject(response, "result"), "content");
    cJSON *resource = cJSON_AddObjectToObject(json_append_object(content), "resource");
    json_add_text(resource, "mimeType", "text/csv");
    json_add_text(resource, "text", route->results[route->calls++]);
    const char *body = text_format(arena, "%s%s%s", text_or(route->frame[0], ""),
                                   json_print(arena, response), text_or(route->frame[1], ""));
    *out = (struct reply){.status = 200, .body = body, .body_size = strlen(body)};
    return true;
}

static struct mcp connect_to(struct route *route)
{
    route->session = (struct mcp_session){MCP_READY, .protocol = "2025-06-18", .tool = "tool"};
    route->fabric = (struct fabric){{answer, route}, &system_clock, "fabric"};
    return (struct mcp){&route->fabric, &system_entropy, "w", "e", &route->session};
}

static bool read_catalog(void **state, struct route *route)
{
    struct mcp mcp = connect_to(route);
    return sql_read_catalog(&mcp, *state, &route->view, &route->catalog, &route->err);
}

static void quoted_fields_hold_any_text(void **state)
{
    const char *text = "\"a,\"\"b\"\"\r\nc\",,\"\"\r\nrest";
    const char *fields[3];
    assert_true(csv_read_record(*state, &text, fields, 3));
    assert_string_equal(fields[0], "a,\"b\"\r\nc");
    assert_string_equal(fields[1], "");
    assert_string_equal(fields[2], "");
    assert_string_equal(text, "rest");
}

static void a_broken_record_is_refused(void **state)
{
    const char *broken[] = {"a", "a\nb", "a,b,c", "a,\"b", "\"a\"x,b", "a,\"b\"\""};
    const char *fields[2];
    for (size_t i = 0; i < COUNT_OF(broken); i++)
        assert_false(csv_read_record(*state, &broken[i], fields, 2));
}

static void the_response_is_found_among_other_events(void **state)
{
    const char *frames[][2] = {
        {"", ""},
        {"data:", ""},
        {": hi\n\nid: 1\ndata:\n\ndata: {\"id\":\"other\",\"result\":{}}\n\ndata: ", "\n\n"},
        {"event: message\rdata: ", "\r\rdata: {"},
    };
    for (size_t i = 0; i < COUNT_OF(frames); i++) {
        struct route route = {{"\xEF\xBB\xBF" HEADER "7,dbo,t,3,0,1"},
                              {frames[i][0], frames[i][1]}};
        assert_true(read_catalog(state, &route));
        assert_int_equal(sql_catalog_find(&route.catalog, "dbo.t")->version.value, 3);
    }
}

static void a_cut_result_goes_on_after_its_last_table(void **state)
{
    struct route route = {{HEADER "7,dbo,b,0,0,2\n", HEADER "9,dbo,a,-1,0,1\n"}};
    assert_true(read_catalog(state, &route));
    assert_contains(route.last_query, "object_id > 7 ");
    assert_true(sql_catalog_find(&route.catalog, "dbo.b")->version.known);
    assert_false(sql_catalog_find(&route.catalog, "dbo.a")->version.known);
}

static void a_doubtful_result_is_never_a_catalogue(void **state)
{
    const char *results[] = {"7,dbo,t,3,0,1\n",
                             HEADER "7,dbo,t,3,1\n",
                             HEADER "7,dbo,t,3,2,1\n",
                             HEADER "7,dbo,t,,0,1\n",
                             HEADER "7,dbo,t,3,0,2\n",
                             HEADER "7,dbo,t,3,0,1\n8,dbo,u,3,0,1\n",
                             HEADER "7,dbo,t,3,0,2\n6,dbo,u,3,0,2\n",
                             HEADER "7,dbo,t,3,0,30\n8,dbo,u,3,0,3"};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        struct route route = {{results[i], HEADER}};
        assert_false(read_catalog(state, &route));
        assert_int_equal(route.err.code, ERROR_VERIFICATION_FAILED);
    }
}

static void blank_lines_are_skipped_and_a_result_may_be_empty(void **state)
{
    struct route route = {{"\r\n" HEADER "\r\n7,a.b,c,3,1,2\r\n\r\n8,dbo,u,3,0,2\n\n"}};
    assert_true(read_catalog(state, &route));
    const struct sql_table *table = sql_catalog_find(&route.catalog, "a.b.c");
    assert_string_equal(table->parts.schema, "a.b");
    assert_true(table->is_blocked);
    assert_false(sql_catalog_find(&route.catalog, "dbo.u")->is_blocked);

    const char *empty[] = {NULL, "", "\n", HEADER};
    for (size_t i = 0; i < COUNT_OF(empty); i++) {
        route = (struct route){{empty[i]}};
        assert_true(read_catalog(state, &route));
        assert_int_equal(route.catalog.count, 0);
        route = (struct route){{HEADER "7,dbo,t,3,0,2\n", empty[i]}};
        assert_false(read_catalog(state, &route));
    }
}

static void test_rows_must_be_whole_and_their_schema_is_quoted(void **state)
{
    struct route route = {{HEADER "1,a]b,test1,-1,0,2\n2,a]b,Test2,-1,0,2\n",
                           "id,n,oldest,newest\n"
                           "0,1000,1970-01-01 00:00:01.250000,1970-01-01 00:00:01.250000\n"
                           "1,2000,1970-01-01 00:00:01.250000,1970-01-01 00:00:01.250000\n"}};
    assert_true(read_catalog(state, &route));
    struct mcp mcp = connect_to(&route);
    assert_true(sql_read_test_tables(&mcp, *state, "a]b", 1000, &route.catalog, &route.err));
    assert_contains(route.last_query, "FROM [a]]b].[Test2]");
    assert_true(sql_catalog_find(&route.catalog, "a]b.test1")->has_test_rows);
    assert_int_equal(sql_catalog_find(&route.catalog, "a]b.test1")->timestamp_us, 1250000);
    assert_false(sql_catalog_find(&route.catalog, "a]b.Test2")->has_test_rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(quoted_fields_hold_any_text),
        TEST(a_broken_record_is_refused),
        TEST(the_response_is_found_among_other_events),
        TEST(a_cut_result_goes_on_after_its_last_table),
        TEST(a_doubtful_result_is_never_a_catalogue),
        TEST(blank_lines_are_skipped_and_a_result_may_be_empty),
        TEST(test_rows_must_be_whole_and_their_schema_is_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
