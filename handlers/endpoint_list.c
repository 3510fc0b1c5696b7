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
    cJSON *body;
};

static void add_endpoint(cJSON *array, const struct endpoint *endpoint,
                         const struct table_histories *failing)
{
    cJSON *object = json_append_object(array);
    record_show(object, &endpoint_shape, endpoint);
    cJSON *tables = cJSON_AddArrayToObject(object, "failing_tables");
    EACH(history, failing) {
        cJSON *table = json_append_object(tables);
        json_add_text(table, "name", history->name);
        record_show(table, &table_failure_shape, table_history_failure(history));
    }
    json_add_integer(object, "failing_tables_omitted",
                     max_i64(0, endpoint->failing_tables - (int64_t)failing->count));
    json_add_integer(object, "usual_duration_ms", past_runs_usual_duration_ms(&endpoint->runs));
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
    cJSON *array = cJSON_AddArrayToObject(page->body, "endpoints");
    size_t read = 0;
    for (int64_t shown = 0; read < keys.count && (int64_t)read < batch && shown < page->limit;
         read++) {
        struct arena *outer = tx_begin_scratch(tx);
        struct endpoint endpoint = endpoint_load(tx, keys.items[read]);
        if (access_covers(page->request->caller, endpoint.tenant, endpoint.ref.workspace_id)) {
            struct table_histories failing = {0};
            if (endpoint.failing_tables > 0)
                failing = histories_load_failing(tx, keys.items[read], FAILING_SHOWN_MAX);
            add_endpoint(array, &endpoint, &failing);
            shown++;
        }
        tx_end_scratch(tx, outer);
    }
    const char *after_key =
        read < keys.count ? text_between(tx->arena, keys.items[read - 1], keys.items[read]) : NULL;
    json_add_text(page->body, "next",
                  after_key ? base64url_encode(tx->arena, bytes_of(after_key)) : NULL);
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
    struct page page = {request, .body = json_object(request->arena)};
    if (may_block(request, response) && check_query(request, response, parameters) &&
        read_cursor(request, response, &page.after_key) &&
        read_limit(request, response, &page.limit) && app_read(request, response, read_page, &page))
        respond_json(request, response, 200, page.body);
}
