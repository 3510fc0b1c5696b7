/* Watches: setting one, reading them, and deleting one. */
#include <string.h>

#include "lakesync/base/log.h"
#include "lakesync/handlers/access.h"
#include "lakesync/handlers/support.h"
#include "lakesync/handlers/watch_document.h"
#include "lakesync/jobs/plain_request.h"

struct watch_access {
    const struct http_request *request;
    struct watch wanted; /* For a PUT. */
    int status;          /* 0 after a refusal. */
    struct error refusal;
    struct buffer body;
};

static bool begin(const struct http_request *request, struct http_response *response,
                  struct watch_access *access)
{
    *access = (struct watch_access){request, .body.arena = request->arena};
    if (!may_block(request, response) || !check_query(request, response, (const char *[]){NULL}))
        return false;
    if (access_check_permission(request->caller, ALLOW_WATCH, &access->refusal))
        return true;
    respond_error(request, response, &access->refusal);
    return false;
}

static void answer(struct watch_access *access, struct http_response *response)
{
    if (access->status == 0)
        respond_error(access->request, response, &access->refusal);
    else
        respond_text(response, access->status, "application/json", access->body.data);
}

/* A watch that the caller may not see is answered like one that does not exist. */
static bool find(struct tx *tx, struct watch_access *access, struct watch *out)
{
    const struct http_request *request = access->request;
    if (watch_name_is_valid(request->id) && watch_load(tx, request->id, out) &&
        access_may_use_watch(request->caller, out))
        return true;
    error_format(&access->refusal, ERROR_NOT_FOUND, "there is no watch %.64s for this caller",
                 request->id);
    access->refusal.hint = "GET /watches lists them.";
    return false;
}

static void read_one(struct tx *tx, void *context)
{
    struct watch_access *access = context;
    struct watch watch;
    if (!find(tx, access, &watch))
        return;
    access->status = 200;
    watch_write(tx, &access->body, access->request->caller, &watch, true);
}

void handle_watch(const struct http_request *request, struct http_response *response)
{
    struct watch_access access;
    if (begin(request, response, &access) && app_read(request, response, read_one, &access))
        answer(&access, response);
}

static void read_all(struct tx *tx, void *context)
{
    struct watch_access *access = context;
    const struct caller *caller = access->request->caller;
    struct texts names = watches_list(tx);
    access->status = 200;
    buffer_add_text(&access->body, "{\"watches\":[");
    EACH(name, &names) {
        struct arena *outer = tx_begin_scratch(tx);
        struct watch watch;
        if (watch_load(tx, *name, &watch) && access_may_use_watch(caller, &watch))
            watch_write(tx, &access->body, caller, &watch, false);
        tx_end_scratch(tx, outer);
    }
    buffer_add_text(&access->body, "]}");
}

void handle_watch_list(const struct http_request *request, struct http_response *response)
{
    struct watch_access access;
    if (begin(request, response, &access) && app_read(request, response, read_all, &access))
        answer(&access, response);
}

static void delete_one(struct tx *tx, void *context)
{
    struct watch_access *access = context;
    struct watch watch;
    if (!find(tx, access, &watch))
        return;
    watch_delete(tx, watch.name);
    access->status = 200;
    access->body = (struct buffer){.arena = access->request->arena};
    buffer_add_text(&access->body, "{\"status\":\"deleted\"}");
}

void handle_watch_delete(const struct http_request *request, struct http_response *response)
{
    struct watch_access access;
    if (!begin(request, response, &access) || !app_write(request, response, delete_one, &access))
        return;
    if (access.status != 0)
        LOG(LOG_INFO, "watch deleted", "watch", request->id, "caller", request->caller->name);
    answer(&access, response);
}

static bool prepare(const struct http_request *request, struct watch *out, struct error *err)
{
    const struct app *app = request->app;
    struct sync_request wanted;
    if (!watch_name_is_valid(request->id))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "a watch's name has up to %d letters, digits, - and _", WATCH_NAME_SIZE_MAX);
    if (!request_parse_as(request->arena, REQUEST_WATCH, request->body, request->body_size, &wanted,
                          err) ||
        !access_check_request(app, request->caller, &wanted, err))
        return false;
    *out = (struct watch){request->id,
                          request->caller->name,
                          plain_request(request->arena, &wanted),
                          app->default_verify,
                          clock_now_ms(store_clock(app->store)),
                          .tenant = wanted.tenant_id};
    EACH(spec, &wanted.targets)
        LIST_ADD(request->arena, &out->workspaces, spec->workspace);
    return (out->request && strlen(out->request) <= WATCH_SIZE_MAX) ||
           FAIL(err, ERROR_TOO_LARGE, "a watch's request may have %zu bytes", WATCH_SIZE_MAX);
}

/* The same watch again changes nothing, so a deployment can repeat it. */
static void put(struct tx *tx, void *context)
{
    struct watch_access *access = context;
    const struct watch *wanted = &access->wanted;
    const struct caller *caller = access->request->caller;
    struct watch old;
    bool exists = watch_load(tx, wanted->name, &old);
    if (exists && !access_may_use_watch(caller, &old)) {
        error_format(&access->refusal, ERROR_FORBIDDEN, "the name %s is another caller's",
                     wanted->name);
        access->refusal.hint = "Give the watch another name.";
        return;
    }
    if (!exists && watches_list(tx).count >= WATCHES_MAX) {
        error_format(&access->refusal, ERROR_TOO_LARGE, "there are %d watches, which is the limit",
                     WATCHES_MAX);
        access->refusal.hint = "Delete a watch, or let one cover several targets.";
        return;
    }
    bool is_same = text_equal(old.request, wanted->request) &&
                   text_equal(old.caller, wanted->caller) &&
                   old.default_verify == wanted->default_verify;
    if (!is_same)
        watch_insert(tx, wanted);
    access->status = exists ? 200 : 201;
    access->body = (struct buffer){.arena = access->request->arena};
    watch_write(tx, &access->body, caller, is_same ? &old : wanted, true);
}

void handle_watch_put(const struct http_request *request, struct http_response *response)
{
    struct watch_access access;
    if (!begin(request, response, &access) || (prepare(request, &access.wanted, &access.refusal) &&
                                               !app_write(request, response, put, &access)))
        return;
    if (access.status != 0)
        LOG(LOG_INFO, "watch set", "watch", request->id, "caller", request->caller->name);
    answer(&access, response);
}
