#include "unit/unit.h"

#include "lakesync/sql/catalog_cache.h"

#define VIEW "dm_db_external_tables_log_status"
#define ABSENT "Invalid object name 'sys." VIEW "'."

/* The SQL route on a virtual clock, and a cache that asks it. */
struct route {
    struct arena *arena;
    struct catalog_cache *cache;
    int64_t now_ms;
    int64_t deadline_at_ms;
    const char *refusal;      /* For every query. */
    const char *view_refusal; /* For those that name the view. */
    bool lacks_item_url;
    struct texts queries;
    struct call last_call;
    struct sql_catalog catalog;
    struct error err;
};

static int64_t now_of(void *self)
{
    return ((struct route *)self)->now_ms;
}

static void add_query_result(struct route *route, const char *query, cJSON *result)
{
    bool names_view = strstr(query, VIEW);
    const char *refusal = text_or(route->refusal, names_view ? route->view_refusal : NULL);
    LIST_ADD(route->arena, &route->queries, query);
    cJSON_AddBoolToObject(result, "isError", refusal != NULL);
    cJSON *block = json_append_object(cJSON_AddArrayToObject(result, "content"));
    json_add_text(block, "text", refusal);
    cJSON *resource = cJSON_AddObjectToObject(block, "resource");
    json_add_text(resource, "mimeType", "text/csv");
    json_add_text(resource, "text",
                  names_view ? "id,s,t,v,b,n\n1,dbo,t,3,0,1" : "id,s,t,v,b,n\n1,dbo,t,-1,0,1");
}

/* One result serves every step of the handshake. */
static bool answer(void *self, struct arena *arena, const struct call *call, struct reply *out,
                   struct error *err)
{
    struct route *route = self;
    route->last_call = *call;
    *out = (struct reply){.status = 404, .body = ""};
    if (route->lacks_item_url && strstr(call->url, "/items/"))
        return true;
    const cJSON *request = json_parse(arena, call->body, call->body_size, err);
    const char *query = json_text(json_get(json_get(request, "params"), "arguments"), "query");
    cJSON *response = json_object(arena);
    json_add_text(response, "id", json_text(request, "id"));
    cJSON *result = cJSON_AddObjectToObject(response, "result");
    json_add_text(result, "protocolVersion", "2025-06-18");
    json_add_text(json_append_object(cJSON_AddArrayToObject(result, "tools")), "name",
                  "execute_query");
    if (query)
        add_query_result(route, query, result);
    const char *body = json_print(arena, response);
    *out = (struct reply){.status = 200, .body = body, .body_size = strlen(body)};
    return true;
}

static struct route route_open(void **state)
{
    return (struct route){*state, catalog_cache_new(), DAY_MS};
}

/* A second later, refreshes the table of this name, or without one reads a new catalogue. */
static bool ask(struct route *route, const char *table)
{
    static const struct endpoint_ref ref = {"w", "i", "Lakehouse", "gold", "e"};
    struct fabric fabric = {{answer, route}, &(struct clock){now_of, route}, "fabric"};
    struct sql_endpoint endpoint = {&fabric, &system_entropy, NULL, &ref, route->deadline_at_ms};
    route->now_ms += SECOND_MS;
    if (table)
        return catalog_cache_refresh_table(route->cache, route->arena, &endpoint,
                                           (struct table_name){NULL, table}, &route->err);
    return catalog_cache_get(route->cache, route->arena, &endpoint,
                             &(struct catalog_query){route->now_ms - 1}, &route->catalog,
                             &route->err);
}

static void no_other_error_counts_as_the_absence_of_the_view(void **state)
{
    const char *refusals[] = {"The connection was closed.", "Invalid object name 'sys.tables'.",
                              "The SELECT permission was denied on the object '" VIEW "'."};
    struct route route = route_open(state);
    for (size_t i = 0; i < 4 * COUNT_OF(refusals); i++) {
        route.view_refusal = refusals[i / 4];
        assert_false(ask(&route, NULL));
        assert_int_equal(route.err.fault, FAULT_PASSING);
    }
    catalog_cache_free(route.cache);
}

static void an_absent_view_is_remembered_for_five_minutes(void **state)
{
    struct route route = route_open(state);
    route.view_refusal = ABSENT;
    assert_true(ask(&route, NULL));
    route.view_refusal = NULL;
    route.now_ms += 4 * MINUTE_MS;
    assert_true(ask(&route, NULL));
    assert_int_equal(route.queries.count, 3);
    assert_false(sql_catalog_has_versions(&route.catalog));

    route.now_ms += MINUTE_MS;
    assert_true(ask(&route, NULL));
    assert_true(sql_catalog_has_versions(&route.catalog));
    catalog_cache_free(route.cache);
}

static void an_endpoint_that_gave_versions_is_not_read_without_them(void **state)
{
    struct route route = route_open(state);
    assert_true(ask(&route, NULL));
    route.view_refusal = ABSENT;
    route.now_ms += 10 * MINUTE_MS;
    assert_false(ask(&route, NULL));
    assert_int_equal(route.err.fault, FAULT_PASSING);

    route.view_refusal = NULL;
    assert_true(ask(&route, NULL));
    assert_true(sql_catalog_has_versions(&route.catalog));
    catalog_cache_free(route.cache);
}

static void after_two_errors_the_other_url_is_used_if_it_exists(void **state)
{
    for (int exists = 0; exists < 2; exists++) {
        struct route route = route_open(state);
        route.lacks_item_url = !exists;
        route.refusal = "The workspace is waking up.";
        assert_false(ask(&route, NULL));
        assert_false(ask(&route, NULL));
        assert_null(strstr(route.last_call.url, "/items/"));
        route.refusal = NULL;
        assert_true(ask(&route, NULL));
        assert_int_equal(strstr(route.last_call.url, "/items/e/") != NULL, exists);
        catalog_cache_free(route.cache);
    }
}

static void a_query_may_run_until_the_deadline_within_limits(void **state)
{
    const int64_t seconds[][2] = {{2, 30}, {100, 100}, {900, 300}};
    struct route route = route_open(state);
    for (size_t i = 0; i < COUNT_OF(seconds); i++) {
        route.deadline_at_ms = route.now_ms + (1 + seconds[i][0]) * SECOND_MS;
        assert_true(ask(&route, NULL));
        assert_int_equal(route.last_call.timeout_ms, seconds[i][1] * SECOND_MS);
    }
    catalog_cache_free(route.cache);
}

static void a_table_is_refreshed_once_for_each_catalogue(void **state)
{
    const char *asked[] = {NULL, "a", "b", "a", "b", NULL, "a"};
    const size_t queries[] = {1, 2, 3, 3, 3, 4, 5};
    struct route route = route_open(state);
    for (size_t i = 0; i < COUNT_OF(asked); i++) {
        assert_true(ask(&route, asked[i]));
        assert_int_equal(route.queries.count, queries[i]);
    }
    catalog_cache_free(route.cache);
}

static void the_procedure_gets_a_quoted_name_and_may_refuse(void **state)
{
    struct route route = route_open(state);
    route.refusal = "Refresh is not supported for this type of table.";
    assert_true(ask(&route, "o']k"));
    assert_contains(route.queries.items[0], "nvarchar(517) = N'[dbo].[o'']]k]';");
    catalog_cache_free(route.cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(no_other_error_counts_as_the_absence_of_the_view),
        TEST(an_absent_view_is_remembered_for_five_minutes),
        TEST(an_endpoint_that_gave_versions_is_not_read_without_them),
        TEST(after_two_errors_the_other_url_is_used_if_it_exists),
        TEST(a_query_may_run_until_the_deadline_within_limits),
        TEST(a_table_is_refreshed_once_for_each_catalogue),
        TEST(the_procedure_gets_a_quoted_name_and_may_refuse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
