#include "lakesync/http/router.h"
#include "unit/unit.h"

static const struct route table[] = {
    {"GET", "/"}, {"GET", "/jobs/{id}"}, {"GET", "/jobs/{id}/result"}, {"PUT", "/jobs/{id}"}};
static const struct routes routes = {table, COUNT_OF(table)};

static void a_route_is_found_with_its_id(void **state)
{
    struct http_request request = {.arena = *state, .method = "GET", .path = "/jobs/7a/result"};
    struct http_response response = {0};

    assert_ptr_equal(router_find(&routes, &request, &response), &table[2]);
    assert_string_equal(request.id, "7a");
    assert_int_equal(response.status, 0);
}

static void an_unknown_path_is_not_found(void **state)
{
    const char *paths[] = {"/job", "/jobs", "/jobs/", "/jobs/1/2", "/jobs/1/results"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct http_request request = {.arena = *state, .method = "GET", .path = paths[i]};
        struct http_response response = {0};
        assert_null(router_find(&routes, &request, &response));
        assert_int_equal(response.status, 404);
        assert_contains(response.body, "\"code\":\"not_found\"");
    }
}

static void a_wrong_method_is_told_the_right_ones(void **state)
{
    struct http_request request = {.arena = *state, .method = "POST", .path = "/jobs/1"};
    struct http_response response = {0};

    assert_null(router_find(&routes, &request, &response));
    assert_int_equal(response.status, 405);
    assert_string_equal(headers_get(&response.headers, "Allow"), "GET, HEAD, PUT");
}

static void a_header_cannot_hold_a_line_break(void **state)
{
    struct http_request request = {.arena = *state};
    struct http_response response = {0};

    respond_header(&request, &response, "Location", "/a\r\nSet-Cookie: b");

    assert_int_equal(response.headers.count, 0);
}

static void an_error_says_how_to_go_on(void **state)
{
    const struct {
        enum error_code code;
        const char *header;
    } cases[] = {{ERROR_UNAUTHORIZED, "WWW-Authenticate"},
                 {ERROR_OVERLOADED, "Retry-After"},
                 {ERROR_STORE_UNAVAILABLE, "Retry-After"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct http_response response = {0};
        struct error err;
        error_format(&err, cases[i].code, "No.");
        respond_error(&(struct http_request){.arena = *state}, &response, &err);
        assert_non_null(headers_get(&response.headers, cases[i].header));
        assert_contains(response.body, "\"message\":\"No.\",\"hint\":\"");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_route_is_found_with_its_id),
        TEST(an_unknown_path_is_not_found),
        TEST(a_wrong_method_is_told_the_right_ones),
        TEST(a_header_cannot_hold_a_line_break),
        TEST(an_error_says_how_to_go_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
