/* GET /caller: who the credential says that the caller is, and what it may do. */
#include "lakesync/handlers/handlers.h"
#include "lakesync/http/callers.h"

void handle_caller(const struct http_request *request, struct http_response *response)
{
    cJSON *body = json_object(request->arena);
    json_add_text(body, "name", request->caller->name);
    cJSON *allow = cJSON_AddArrayToObject(body, "allow");
    for (unsigned i = 0; permission_names[i]; i++)
        if (request->caller->permissions & 1U << i)
            cJSON_AddItemToArray(allow, json_of_text(permission_names[i]));
    respond_json(request, response, 200, body);
}
