/* One endpoint: reading it with its tables, and forgetting it. */
#include "lakesync/base/encoding.h"
#include "lakesync/base/log.h"
#include "lakesync/handlers/access.h"
#include "lakesync/handlers/endpoint_document.h"
#include "lakesync/handlers/support.h"
#include "lakesync/store/histories.h"
#include "lakesync/store/watches.h"

struct endpoint_access {
    const struct http_request *request;
    const char *after_table;
    int64_t limit;
    bool is_found;
    struct buffer body;
};

static void read_endpoint(struct tx *tx, void *context)
{
    struct endpoint_access *access = context;
    struct buffer *out = &access->body;
    struct endpoint endpoint;
    const char *key = access_find_endpoint(tx, access->request, &endpoint);
    access->is_found = key;
    if (!key)
        return;
    json_write_raw(out, "{");
    endpoint_write_members(tx, out, key, &endpoint);
    json_write_raw(out, "\"watches\":[");
    struct texts names = watches_of_endpoint(tx, key);
    EACH(name, &names)
        json_write_text(out, *name);
    buffer_add_text(out, "]");
    json_write_raw(out, "\"tables\":[");
    const char *last = NULL;
    struct table_histories tables =
        histories_load_page(tx, key, access->after_table, access->limit, &last);
    EACH(history, &tables)
        endpoint_write_table(tx->arena, out, history);
    buffer_add_text(out, "],\"next\":");
    json_write_text(out, last ? base64url_encode(tx->arena, bytes_of(last)) : NULL);
    buffer_add_text(out, "}");
}

void handle_endpoint(const struct http_request *request, struct http_response *response)
{
    static const char *const parameters[] = {"limit", "cursor", NULL};
    struct endpoint_access access = {request, .body.arena = request->arena};
    if (!may_block(request, response) || !check_query(request, response, parameters) ||
        !read_cursor(request, response, &access.after_table) ||
        !read_limit(request, response, &access.limit) ||
        !app_read(request, response, read_endpoint, &access))
        return;
    if (access.is_found)
        respond_text(response, 200, "application/json", access.body.data);
    else
        refuse_hidden_endpoint(request, response);
}

static void forget(struct tx *tx, void *context)
{
    struct endpoint_access *access = context;
    const char *key = access_find_endpoint(tx, access->request, &(struct endpoint){0});
    access->is_found = key;
    if (key)
        endpoint_forget(tx, key);
}

void handle_endpoint_forget(const struct http_request *request, struct http_response *response)
{
    struct endpoint_access access = {request};
    struct error err;
    if (!access_check_permission(request->caller, ALLOW_FORGET, &err)) {
        respond_error(request, response, &err);
        return;
    }
    if (!app_write(request, response, forget, &access))
        return;
    if (!access.is_found) {
        refuse_hidden_endpoint(request, response);
        return;
    }
    LOG(LOG_INFO, "endpoint was forgotten", "sql_endpoint_id", request->id, "caller",
        request->caller->name);
    respond_text(response, 200, "application/json", "{\"status\":\"forgotten\"}");
}
