/* The routes that tell of the service itself. They need no credential and show no job. */
#include "lakesync/handlers/assets.h"
#include "lakesync/handlers/support.h"
#include "lakesync/store/retention.h"

void handle_index(const struct http_request *request, struct http_response *response)
{
    /* Browsers put HTML first. So does Java's client, which must get its 200. */
    if (text_starts_with(headers_get(&request->headers, "Accept"), "text/html,application/xhtml")) {
        respond_header(request, response, "Location",
                       text_format(request->arena, "%s/ui", request->base_url));
        respond_text(response, 302, "application/json", "{}");
        return;
    }
    cJSON *body = json_object(request->arena);
    json_add_text(body, "name", "lakesync");
    json_add_text(body, "version", LAKESYNC_VERSION);
    cJSON *routes = cJSON_AddArrayToObject(body, "routes");
    EACH(route, &app_routes)
        cJSON_AddItemToArray(routes, cJSON_CreateString(text_format(
                                         request->arena, "%s %s", route->method, route->pattern)));
    respond_json(request, response, 200, body);
}

void handle_openapi(const struct http_request *request, struct http_response *response)
{
    respond_asset(request, response, "openapi.json");
}

void handle_health(const struct http_request *request, struct http_response *response)
{
    (void)request;
    respond_text(response, 200, "application/json", "{\"status\":\"ok\"}");
}

void handle_ready(const struct http_request *request, struct http_response *response)
{
    if (app_write(request, response, store_probe, NULL))
        respond_text(response, 200, "application/json", "{\"status\":\"ready\"}");
}
