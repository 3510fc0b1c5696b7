/* A request's target on one line, and then its headers. */
#include "driver.h"
#include "lakesync/base/encoding.h"
#include "lakesync/handlers/support.h"
#include "lakesync/http/callers.h"
#include "lakesync/http/origin.h"
#include "lakesync/http/parse.h"

#define KEY "key-0123456789abcdef"

static void check_target(const struct http_request *request)
{
    assert(request->path[0] == '/' && !strstr(request->path, "//"));
    EACH(parameter, &request->query) {
        assert_utf8(parameter->name);
        assert_utf8(parameter->value);
    }
}

static void check_numbers(const struct http_request *request)
{
    struct http_response response = {0};
    int64_t number = 0;
    if (read_wait_ms(request, &response, &number))
        assert(number >= 0 && number <= 220 * SECOND_MS);
    if (read_limit(request, &response, &number))
        assert(number >= 1 && number <= 200);
    assert_utf8(response.body);
}

static bool shows_key(const struct http_request *request)
{
    EACH(header, &request->headers) {
        const char *space = strrchr(header->value, ' ');
        struct bytes pair;
        if (strstr(header->value, KEY) ||
            (space && base64_decode(request->arena, text_trim(request->arena, space), &pair) &&
             strstr((const char *)pair.data, ":" KEY)))
            return true;
    }
    return false;
}

static void check_credential(const struct http_request *request)
{
    struct error err;
    struct callers *callers = callers_new(&(struct caller_settings){.api_key = KEY}, &err);
    assert(callers);
    if (callers_identify(callers, request, &err))
        assert(shows_key(request));
    else
        assert_presentable(&err);
    callers_free(callers);
}

void fuzz(struct arena *arena, char *input, size_t size)
{
    (void)size;
    const char *target = text_copy(arena, strsep(&input, "\n"));
    struct http_request request = {
        .arena = arena, .method = "POST", .headers = take_headers(arena, &input), .body = ""};
    bool is_http_1_0 = input != NULL;
    struct framing framing;
    struct error err;
    if (!http_parse_framing(&request.headers, is_http_1_0, &framing, &err) ||
        !http_parse_target(&request, target, &err)) {
        assert_presentable(&err);
        return;
    }
    assert(!(framing.is_chunked && framing.declared_size > 0));
    request.base_url = http_base_url(&request, "127.0.0.1:8080");
    assert(text_is_plain(strstr(request.base_url, "://") + 3, "-._:[]"));
    if (!origin_check_sender(&request, NULL, &err) || !origin_check_host(&request, NULL, &err))
        assert_presentable(&err);
    check_target(&request);
    check_numbers(&request);
    check_credential(&request);
}
