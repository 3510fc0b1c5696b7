#include "lakesync/http/router.h"

#include <string.h>

#include "lakesync/base/text.h"

#define ID_MARK "{id}"

struct match {
    const char *id;
    size_t id_size;
};

static bool path_matches(const char *pattern, const char *path, struct match *out)
{
    *out = (struct match){0};
    const char *mark = strchr(pattern, ID_MARK[0]);
    if (!mark)
        return text_equal(pattern, path);
    size_t prefix_size = (size_t)(mark - pattern);
    if (strncmp(pattern, path, prefix_size) != 0)
        return false;
    *out = (struct match){path + prefix_size, strcspn(path + prefix_size, "/")};
    return out->id_size > 0 && text_equal(mark + strlen(ID_MARK), out->id + out->id_size);
}

static void refuse(const struct http_request *request, struct http_response *response,
                   const struct texts *methods)
{
    struct error err;
    if (methods->count == 0) {
        error_format(&err, ERROR_NOT_FOUND, "There is nothing at this path.");
    } else {
        const char *allowed = texts_join(request->arena, methods, ", ");
        error_format(&err, ERROR_METHOD_NOT_ALLOWED, "This path takes only %s.", allowed);
        respond_header(request, response, "Allow", allowed);
    }
    respond_error(request, response, &err);
}

const struct route *router_find(const struct routes *routes, struct http_request *request,
                                struct http_response *response)
{
    struct texts methods = {0};
    for (size_t i = 0; i < routes->count; i++) {
        const struct route *route = &routes->items[i];
        struct match match;
        if (!path_matches(route->pattern, request->path, &match))
            continue;
        if (text_equal(route->method, request->method)) {
            request->id = match.id ? arena_copy(request->arena, match.id, match.id_size) : NULL;
            return route;
        }
        LIST_ADD(request->arena, &methods, route->method);
        if (text_equal(route->method, "GET"))
            LIST_ADD(request->arena, &methods, "HEAD");
    }
    refuse(request, response, &methods);
    return NULL;
}
