/* GET /endpoints */
#include "lakesync/base/encoding.h"
#include "lakesync/handlers/access.h"
#include "lakesync/handlers/endpoint_document.h"
#include "lakesync/handlers/support.h"

struct page {
    const struct http_request *request;
    struct endpoint_filter filter;
    int64_t limit;
    struct buffer body;
};

/* The shortest text from `last` on that sorts before `next`. Either may be the key of an endpoint
 * that the caller may not see, so a cursor shows no more of them than it must. */
static const char *text_between(struct arena *arena, const char *last, const char *next)
{
    int shared = 0;
    while (last[shared] && last[shared] == next[shared])
        shared++;
    return last[shared] && next[shared + 1] ? text_format(arena, "%.*s", shared + 1, next) : last;
}

static void read_page(struct tx *tx, void *context)
{
    struct page *page = context;
    int64_t batch = page->limit + HIDDEN_ROWS_MAX;
    page->filter.count_max = batch + 1;
    struct texts keys = endpoints_list(tx, &page->filter);
    buffer_add_text(&page->body, "{\"endpoints\":[");
    size_t read = 0;
    for (int64_t shown = 0; read < keys.count && (int64_t)read < batch && shown < page->limit;
         read++) {
        struct arena *outer = tx_begin_scratch(tx);
        struct endpoint endpoint = endpoint_load(tx, keys.items[read]);
        if (access_covers(page->request->caller, endpoint.tenant, endpoint.ref.workspace_id)) {
            json_write_raw(&page->body, "{");
            endpoint_write_members(tx, &page->body, keys.items[read], &endpoint);
            buffer_add_text(&page->body, "}");
            shown++;
        }
        tx_end_scratch(tx, outer);
    }
    const char *after_key =
        read < keys.count ? text_between(tx->arena, keys.items[read - 1], keys.items[read]) : NULL;
    buffer_add_text(&page->body, "],\"next\":");
    json_write_text(&page->body,
                    after_key ? base64url_encode(tx->arena, bytes_of(after_key)) : NULL);
    buffer_add_text(&page->body, "}");
}

static bool read_filter(const struct http_request *request, struct http_response *response,
                        struct endpoint_filter *out)
{
    const char *health = query_text(request, "health");
    int index = text_index(health_names, health);
    if (health && index < 0)
        return refuse(request, response, ERROR_INVALID_REQUEST,
                      "health must be healthy, failing, late or unknown");
    out->health = health ? health_names[index] : NULL;
    return read_workspace_id(request, response, &out->workspace_id) &&
           read_cursor(request, response, &out->after_key) &&
           (!out->after_key || text_is_plain(out->after_key, "-.@") ||
            refuse_cursor(request, response));
}

void handle_endpoint_list(const struct http_request *request, struct http_response *response)
{
    static const char *const parameters[] = {"health", "workspace_id", "limit", "cursor", NULL};
    struct page page = {request, .body.arena = request->arena};
    if (may_block(request, response) && check_query(request, response, parameters) &&
        read_filter(request, response, &page.filter) &&
        read_limit(request, response, &page.limit) && app_read(request, response, read_page, &page))
        respond_text(response, 200, "application/json", page.body.data);
}
