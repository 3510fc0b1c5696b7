#include "lakesync/http/message.h"

#include <string.h>

#include "lakesync/base/log.h"
#include "lakesync/base/text.h"

void respond_header(const struct http_request *request, struct http_response *response,
                    const char *name, const char *value)
{
    if (text_has_control(value))
        LOG(LOG_WARN, "left out a header with a control character", "header", name);
    else if (!text_is_empty(value))
        LIST_ADD(request->arena, &response->headers,
                 (struct header){name, text_copy(request->arena, value)});
}

void respond_text(struct http_response *response, int status, const char *content_type,
                  const char *text)
{
    response->status = status;
    response->content_type = content_type;
    response->body = text;
    response->body_size = strlen(text);
}

void respond_json(const struct http_request *request, struct http_response *response, int status,
                  const cJSON *body)
{
    respond_text(response, status, "application/json", json_print(request->arena, body));
}

void respond_error(const struct http_request *request, struct http_response *response,
                   const struct error *err)
{
    cJSON *body = json_object(request->arena);
    cJSON *error = cJSON_AddObjectToObject(body, "error");
    json_add_text(error, "code", error_code_name(err->code));
    json_add_text(error, "message", err->message);
    json_add_text(error, "hint", err->hint);

    int status = error_code_status(err->code);
    respond_json(request, response, status, body);
    if (status == 401)
        respond_header(request, response, "WWW-Authenticate", "Bearer realm=\"lakesync\"");
    if (status == 429 || status == 503)
        respond_header(request, response, "Retry-After", "5");
}
