#include "lakesync/handlers/assets.h"

#include <string.h>

#include "lakesync/handlers/support.h"

static const char *content_type_of(const char *name)
{
    static const struct {
        const char *suffix;
        const char *content_type;
    } types[] = {
        {".css", "text/css; charset=utf-8"},
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".json", "application/json"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equal(strrchr(name, '.'), types[i].suffix))
            return types[i].content_type;
    return "text/plain; charset=utf-8";
}

void respond_asset(const struct http_request *request, struct http_response *response,
                   const char *name)
{
    const struct asset *asset = assets;
    while (asset->name && !text_equal(asset->name, name))
        asset++;
    if (asset->name)
        respond_text(response, 200, content_type_of(asset->name), asset->text);
    else
        refuse(request, response, ERROR_NOT_FOUND, "There is nothing at this path.");
}
