#include "lakesync/handlers/support.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lakesync/base/encoding.h"
#include "lakesync/base/log.h"

/* Azure's ingresses cut a request off at 230 to 240 s. */
enum { WAIT_SECONDS_MAX = 220, PAGE_SIZE_DEFAULT = 50, PAGE_SIZE_MAX = 200 };

bool refuse(const struct http_request *request, struct http_response *response,
            enum error_code code, const char *format, ...)
{
    struct error err;
    char message[sizeof err.message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_format(&err, code, "%s", message);
    respond_error(request, response, &err);
    return false;
}

bool may_block(const struct http_request *request, struct http_response *response)
{
    response->needs_thread = !request->may_block;
    return request->may_block;
}

void ask_for_large_thread(struct http_response *response)
{
    response->needs_thread = response->needs_large_thread = true;
}

bool refuse_for_store(const struct http_request *request, struct http_response *response,
                      const struct error *err)
{
    LOG(LOG_ERROR, "a request could not use the store", "error", err->message);
    return refuse(request, response, ERROR_STORE_UNAVAILABLE,
                  "the service cannot use its database at the moment");
}

bool app_read(const struct http_request *request, struct http_response *response,
              tx_function *function, void *context)
{
    const struct app *app = request->app;
    struct error err;
    if (store_is_shared(app->store) && !may_block(request, response))
        return false;
    return store_read(app->store, request->arena, function, context, &err) ||
           refuse_for_store(request, response, &err);
}

bool app_write(const struct http_request *request, struct http_response *response,
               tx_function *function, void *context)
{
    const struct app *app = request->app;
    struct error err;
    return may_block(request, response) &&
           (store_write(app->store, request->arena, DURABLE, function, context, &err) ||
            refuse_for_store(request, response, &err));
}

bool check_query(const struct http_request *request, struct http_response *response,
                 const char *const *known)
{
    EACH(parameter, &request->query)
        if (text_index(known, parameter->name) < 0)
            return refuse(request, response, ERROR_INVALID_REQUEST,
                          "unknown query parameter \"%.64s\"", parameter->name);
    return true;
}

const char *query_text(const struct http_request *request, const char *name)
{
    return text_or(headers_get(&request->query, name), NULL);
}

/* A preference that cannot be read is ignored, as its standard asks. */
static int64_t preferred_wait_seconds(const struct http_request *request)
{
    struct texts preferences =
        text_split(request->arena, headers_get(&request->headers, "Prefer"), ',');
    int64_t seconds = 0;
    EACH(preference, &preferences) {
        struct texts parts = text_split(request->arena, *preference, '=');
        if (parts.count == 2 && text_equal_nocase(parts.items[0], "wait") &&
            text_to_integer(parts.items[1], 0, INT64_MAX, &seconds))
            break;
    }
    return seconds;
}

bool read_wait_ms(const struct http_request *request, struct http_response *response, int64_t *out)
{
    const char *wait = headers_get(&request->query, "wait");
    int64_t seconds = wait ? 0 : preferred_wait_seconds(request);
    if (wait && !text_to_integer(wait, 0, INT64_MAX, &seconds))
        return refuse(request, response, ERROR_INVALID_REQUEST,
                      "wait must be a whole number of seconds, such as wait=60");
    *out = min_i64(seconds, WAIT_SECONDS_MAX) * SECOND_MS;
    return true;
}

bool refuse_cursor(const struct http_request *request, struct http_response *response)
{
    return refuse(request, response, ERROR_INVALID_REQUEST,
                  "cursor must be the \"next\" of an earlier page");
}

bool read_limit(const struct http_request *request, struct http_response *response, int64_t *out)
{
    const char *limit = query_text(request, "limit");
    *out = PAGE_SIZE_DEFAULT;
    if (limit && !text_to_integer(limit, 1, INT64_MAX, out))
        return refuse(request, response, ERROR_INVALID_REQUEST,
                      "limit must be a whole number from 1");
    *out = min_i64(*out, PAGE_SIZE_MAX);
    return true;
}

bool read_cursor(const struct http_request *request, struct http_response *response,
                 const char **out)
{
    const char *cursor = query_text(request, "cursor");
    struct bytes text = {0};
    if (cursor && !(base64_decode(request->arena, cursor, &text) &&
                    utf8_valid_size((const char *)text.data, text.size) == text.size))
        return refuse_cursor(request, response);
    *out = (const char *)text.data;
    return true;
}

bool read_workspace_id(const struct http_request *request, struct http_response *response,
                       const char **out)
{
    const char *given = query_text(request, "workspace_id");
    *out = guid_normalize(request->arena, given);
    return !given || *out ||
           refuse(request, response, ERROR_INVALID_REQUEST,
                  "workspace_id must be a workspace's id");
}

bool read_time(const struct http_request *request, struct http_response *response, const char *name,
               int64_t *out_ms)
{
    const struct app *app = request->app;
    char *text = text_trim(request->arena, query_text(request, name));
    int64_t age_ms = 0;
    *out_ms = 0;
    if (text_is_empty(text))
        return true;
    if (duration_parse(text, &age_ms)) {
        *out_ms = max_i64(1, clock_now_ms(store_clock(app->store)) - age_ms);
        return true;
    }
    /* The + of a zone that was pasted into a URL arrives as a space. */
    char *space = strrchr(text, ' ');
    if (space && strchr(text, ':') && strchr(text, ':') < space && strchr(space, ':'))
        *space = '+';
    return time_parse(text, out_ms) ||
           time_parse(text_format(request->arena, "%sT00:00:00Z", text), out_ms) ||
           refuse(request, response, ERROR_INVALID_REQUEST,
                  "%s must be a time such as 2026-12-25T08:00:00Z, a date, or an age such as 12h",
                  name);
}

void refuse_hidden_endpoint(const struct http_request *request, struct http_response *response)
{
    struct error err;
    error_format(&err, ERROR_NOT_FOUND, "there is no endpoint %.64s for this caller", request->id);
    err.hint = "Give a sql_endpoint_id from GET /endpoints. It is not the lakehouse's id.";
    respond_error(request, response, &err);
}
