/* The routes that tell of the service itself. They need no credential and show no job. */
#include "lakesync/handlers/assets.h"
#include "lakesync/handlers/support.h"
#include "lakesync/store/upkeep.h"

void handle_index(const struct http_request *request, struct http_response *response)
{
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
    (void)request;
    respond_text(response, 200, "application/json", asset_openapi);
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
