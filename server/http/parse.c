#include "lakesync/http/parse.h"

#include <string.h>

#include "lakesync/base/encoding.h"
#include "lakesync/base/text.h"
#include "lakesync/base/url.h"

enum { HOST_SIZE_MAX = 255 };

/* NULL unless it decodes to valid UTF-8. */
static const char *decode(struct arena *arena, const char *text)
{
    const char *decoded = strchr(text, '%') ? url_decode(arena, text) : text;
    return decoded && utf8_valid_size(decoded, strlen(decoded)) == strlen(decoded) ? decoded : NULL;
}

static void normalize_slashes(char *path)
{
    char *end = path + 1;
    for (const char *at = end; *at; at++)
        if (*at != '/' || end[-1] != '/')
            *end++ = *at;
    if (end > path + 1 && end[-1] == '/')
        end--;
    *end = '\0';
}

static bool read_query(struct http_request *request, char *query, struct error *err)
{
    for (char *plus = strchr(query, '+'); plus; plus = strchr(plus, '+'))
        *plus = ' ';
    while (query) {
        char *pair = strsep(&query, "&");
        if (!*pair)
            continue;
        const char *name = decode(request->arena, strsep(&pair, "="));
        const char *value = decode(request->arena, pair ? pair : "");
        if (!name || !value)
            return FAIL(err, ERROR_INVALID_REQUEST, "The query is not percent-encoded UTF-8.");
        LIST_ADD(request->arena, &request->query, (struct header){name, value});
    }
    return true;
}

bool http_parse_target(struct http_request *request, const char *target, struct error *err)
{
    char *query = text_copy(request->arena, target);
    char *path = strsep(&query, "?");
    if (path[0] != '/')
        return FAIL(err, ERROR_INVALID_REQUEST, "The path must begin with a slash.");
    const char *decoded = decode(request->arena, path);
    if (!decoded || text_has_control(decoded))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "The path has a control character, or is not percent-encoded UTF-8.");
    normalize_slashes(path);
    request->path = path;
    return !query || read_query(request, query, err);
}

bool host_header_is_valid(const char *host)
{
    /* A URL may also hold a path, or a colon without a port. Host may not. */
    if (!text_is_plain(host, "-._:[]") || strlen(host) > HOST_SIZE_MAX ||
        host[strlen(host) - 1] == ':')
        return false;
    struct arena *arena = arena_new();
    bool is_valid = url_parse(arena, text_format(arena, "http://%s", host), &(struct url){0});
    arena_free(arena);
    return is_valid;
}

static bool check_names(const struct headers *headers, struct error *err)
{
    static const char *const singles[] = {"Host",          "Content-Length", "Transfer-Encoding",
                                          "Authorization", "X-API-Key",      NULL};
    bool seen[COUNT_OF(singles)] = {false};
    EACH(header, headers) {
        if (!text_is_plain(header->name, "!#$%&'*+-.^_`|~") || strpbrk(header->value, "\r\n"))
            return FAIL(err, ERROR_INVALID_REQUEST, "A header is malformed.");
        int index = text_index(singles, header->name);
        if (index < 0)
            continue;
        if (seen[index])
            return FAIL(err, ERROR_INVALID_REQUEST, "%s is given twice.", singles[index]);
        seen[index] = true;
    }
    return true;
}

bool http_parse_framing(const struct headers *headers, bool is_http_1_0, struct framing *out,
                        struct error *err)
{
    if (!check_names(headers, err))
        return false;
    const char *host = headers_get(headers, "Host");
    if (host ? !host_header_is_valid(host) : !is_http_1_0)
        return FAIL(err, ERROR_INVALID_REQUEST, "Host is missing or malformed.");

    const char *coding = headers_get(headers, "Transfer-Encoding");
    const char *length = headers_get(headers, "Content-Length");
    if (coding && length)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "Send Transfer-Encoding or Content-Length, not both.");
    if (coding && (is_http_1_0 || !text_equal_nocase(coding, "chunked")))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "Transfer-Encoding can only be chunked, and needs HTTP/1.1.");
    int64_t size = 0;
    if (length && !(text_is_plain(length, "") && text_to_integer(length, 0, INT64_MAX, &size)))
        return FAIL(err, ERROR_INVALID_REQUEST, "Content-Length is not a number of bytes.");
    *out = (struct framing){.is_chunked = coding != NULL, .declared_size = (size_t)size};
    return true;
}

const char *http_base_url(const struct http_request *request, const char *own_address)
{
    /* Each proxy adds to the list, so the first entry is what the caller used. */
    struct texts schemes =
        text_split(request->arena, headers_get(&request->headers, "X-Forwarded-Proto"), ',');
    bool is_https = schemes.count > 0 && text_equal_nocase(schemes.items[0], "https");
    return text_format(request->arena, "%s://%s", is_https ? "https" : "http",
                       text_or(headers_get(&request->headers, "Host"), own_address));
}
