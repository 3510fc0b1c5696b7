/* GET /jobs */
#include <string.h>

#include "lakesync/handlers/access.h"
#include "lakesync/handlers/support.h"
#include "lakesync/store/job_search.h"

/* A page also ends early at this size. */
#define PAGE_BYTES_MAX (2 * MIB)

struct page {
    const struct http_request *request;
    struct job_filter filter;
    int64_t limit;
    struct buffer body;
};

static bool read_filter(const struct http_request *request, struct http_response *response,
                        struct job_filter *out)
{
    const char *status = query_text(request, "status");
    const char *item = text_or(text_trim(request->arena, query_text(request, "item")), NULL);
    int status_index = text_index(status_names, status);
    *out = (struct job_filter){
        .caller = request->caller->permissions & ALLOW_READ_ALL ? NULL : request->caller->name,
        .status = status_index >= 0 ? status_names[status_index] : NULL,
        .item = text_or(guid_normalize(request->arena, item), item),
        .label = query_text(request, "label"),
        .before_id = query_text(request, "cursor"),
    };
    if (status && !out->status)
        return refuse(request, response, ERROR_INVALID_REQUEST,
                      "status must be queued, running, succeeded, failed or canceled");
    if (out->label && !strchr(out->label, ':'))
        return refuse(request, response, ERROR_INVALID_REQUEST,
                      "label must be NAME:VALUE, such as pipeline:nightly");
    if (out->before_id && !guid_is_valid(out->before_id))
        return refuse_cursor(request, response);
    return read_workspace_id(request, response, &out->workspace_id) &&
           read_time(request, response, "since", &out->since_ms) &&
           read_time(request, response, "until", &out->until_ms);
}

static void read_briefs(struct tx *tx, void *ids)
{
    EACH(id, (const struct texts *)ids)
        UNREAD(job_load(tx, *id, DOCUMENT_BRIEF, &(struct job_view){0}));
}

static void read_page(struct tx *tx, void *context)
{
    struct page *page = context;
    const struct caller *caller = page->request->caller;
    bool sees_all_listed = page->filter.caller || (caller->any_workspace && caller->any_tenant);
    page->filter.count_max = page->limit + 1 + (sees_all_listed ? 0 : HIDDEN_ROWS_MAX);
    struct texts ids = jobs_list(tx, &page->filter);
    if (sees_all_listed)
        tx_read_ahead(tx, read_briefs, &ids);
    buffer_add_text(&page->body, "{\"jobs\":[");
    size_t read = 0;
    /* A batch has one extra row, which only shows that another page follows. */
    size_t readable = (size_t)min_i64((int64_t)ids.count, page->filter.count_max - 1);
    for (int64_t shown = 0;
         read < readable && shown < page->limit && page->body.size < PAGE_BYTES_MAX; read++) {
        struct arena *outer = tx_begin_scratch(tx);
        const char *id = ids.items[read];
        struct job_view view;
        bool is_seen = sees_all_listed || (job_load(tx, id, DOCUMENT_NONE, &view) &&
                                           access_may_read(tx, caller, &view.job));
        if (is_seen && access_load_job(tx, page->request, id, DOCUMENT_BRIEF, &view)) {
            buffer_add_text(&page->body, shown++ > 0 ? "," : "");
            job_document_serve(&page->body, view.document, &view.job, page->request->base_url);
        }
        tx_end_scratch(tx, outer);
    }
    if (read < ids.count)
        buffer_format(&page->body, "],\"next\":\"%s\"}", ids.items[read - 1]);
    else
        buffer_add_text(&page->body, "],\"next\":null}");
}

void handle_job_list(const struct http_request *request, struct http_response *response)
{
    static const char *const parameters[] = {"status", "workspace_id", "item",   "label", "since",
                                             "until",  "limit",        "cursor", NULL};
    struct page page = {request, .body.arena = request->arena};
    if (may_block(request, response) && check_query(request, response, parameters) &&
        read_filter(request, response, &page.filter) &&
        read_limit(request, response, &page.limit) && app_read(request, response, read_page, &page))
        respond_text(response, 200, "application/json", page.body.data);
}
