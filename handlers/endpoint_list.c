/* GET /endpoints */
#include "lakesync/base/encoding.h"
#include "lakesync/handlers/access.h"
#include "lakesync/handlers/support.h"
#include "lakesync/store/histories.h"

enum { FAILING_SHOWN_MAX = 100 };

struct page {
    const struct http_request *request;
    const char *after_key;
    int64_t limit;
    struct buffer body;
};

static void add_endpoint(struct buffer *out, const struct endpoint *endpoint,
                         const struct table_histories *failing)
{
    json_write_raw(out, "{");
    record_show_members(out, &endpoint_shape, endpoint);
    json_write_raw(out, "\"failing_tables\":[");
    EACH(history, failing) {
        json_write_raw(out, "{\"name\":");
        json_write_text(out, history->name);
        record_show_members(out, &table_failure_shape, table_history_failure(history));
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "],\"failing_tables_omitted\":");
    json_write_integer(out, max_i64(0, endpoint->failing_tables - (int64_t)failing->count));
    json_write_name(out, "usual_duration_ms");
    json_write_integer(out, past_runs_usual_duration_ms(&endpoint->runs));
    buffer_add_text(out, "}");
}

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
    struct texts keys = endpoints_list(tx, page->after_key, batch + 1);
    buffer_add_text(&page->body, "{\"endpoints\":[");
    size_t read = 0;
    for (int64_t shown = 0; read < keys.count && (int64_t)read < batch && shown < page->limit;
         read++) {
        struct arena *outer = tx_begin_scratch(tx);
        struct endpoint endpoint = endpoint_load(tx, keys.items[read]);
        if (access_covers(page->request->caller, endpoint.tenant, endpoint.ref.workspace_id)) {
            struct table_histories failing = {0};
            if (endpoint.failing_tables > 0)
                failing = histories_load_failing(tx, keys.items[read], FAILING_SHOWN_MAX);
            add_endpoint(&page->body, &endpoint, &failing);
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

static bool read_cursor(const struct http_request *request, struct http_response *response,
                        const char **out_key)
{
    const char *cursor = query_text(request, "cursor");
    struct bytes key = {0};
    if (cursor && !(base64_decode(request->arena, cursor, &key) &&
                    text_is_plain((const char *)key.data, "-.@")))
        return refuse_cursor(request, response);
    *out_key = (const char *)key.data;
    return true;
}

void handle_endpoint_list(const struct http_request *request, struct http_response *response)
{
    static const char *const parameters[] = {"limit", "cursor", NULL};
    struct page page = {request, .body.arena = request->arena};
    if (may_block(request, response) && check_query(request, response, parameters) &&
        read_cursor(request, response, &page.after_key) &&
        read_limit(request, response, &page.limit) && app_read(request, response, read_page, &page))
        respond_text(response, 200, "application/json", page.body.data);
}
