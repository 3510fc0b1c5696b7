/* The status page. It is static: all that it shows comes from the public API. */
#include "lakesync/handlers/assets.h"
#include "lakesync/handlers/handlers.h"

void handle_ui(const struct http_request *request, struct http_response *response)
{
    /* The hash is of the one script inside index.html. Trusted Types make the browser refuse to
     * turn any string into markup. */
    respond_header(request, response, "Content-Security-Policy",
                   "default-src 'self'; base-uri 'none'; form-action 'none'; "
                   "frame-ancestors 'none'; require-trusted-types-for 'script'; "
                   "script-src 'self' 'sha256-Sp3CMh8vGjQcLBSz2cFwjfOw3/Cuxc/n24c4aqF27Yc='");
    respond_asset(request, response,
                  text_format(request->arena, "ui/%s", text_or(request->id, "index.html")));
}
