#include "lakesync/onelake/storage.h"

#include <string.h>

#include "lakesync/base/json.h"

enum { PAGES_MAX = 100 };

const char *storage_path(struct arena *arena, const char *parent, const char *name)
{
    return text_format(arena, "%s/%s", parent, url_encode(arena, name));
}

const char *storage_table_path(struct arena *arena, struct table_name folder)
{
    return storage_path(
        arena, folder.schema ? storage_path(arena, TABLES_PATH, folder.schema) : TABLES_PATH,
        folder.name);
}

bool storage_is_absent(const struct error *err)
{
    return err->code == ERROR_ITEM_NOT_FOUND &&
           (text_equal(err->cause, "PathNotFound") || text_equal(err->cause, "BlobNotFound"));
}

bool storage_is_local(const struct error *err)
{
    return err->fault == FAULT_LASTING &&
           (err->code == ERROR_PERMISSION_DENIED || err->code == ERROR_ITEM_NOT_FOUND ||
            err->code == ERROR_BAD_UPSTREAM_RESPONSE);
}

static enum error_code code_of(int status, const char *cause)
{
    if (text_starts_with(cause, "CapacityNot"))
        return ERROR_CAPACITY_PAUSED;
    if (status == 401)
        return ERROR_CREDENTIAL_REJECTED;
    if (status == 403)
        return ERROR_PERMISSION_DENIED;
    return status == 404 ? ERROR_ITEM_NOT_FOUND : ERROR_BAD_UPSTREAM_RESPONSE;
}

static enum fault fault_of(int status)
{
    if (status == 409 || status == 412)
        return FAULT_BUSY;
    if (status == 429)
        return FAULT_THROTTLED;
    return status >= 500 || status == 408 ? FAULT_PASSING : FAULT_LASTING;
}

static bool classify(const struct onelake *onelake, struct arena *arena, const struct reply *reply,
                     struct error *err)
{
    const cJSON *error = json_get(json_parse(arena, reply->body, reply->body_size, err), "error");
    const char *cause =
        text_or(headers_get(&reply->headers, "x-ms-error-code"), json_text(error, "code"));
    const char *message = text_or(json_text(error, "message"), "");
    error_format(err, code_of(reply->status, cause), "OneLake answered %d (%.60s)%s%.*s",
                 reply->status, text_or(cause, "no code"), *message ? ": " : "",
                 (int)min_i64(300, (int64_t)strcspn(message, "\r\n")), message);
    text_store(err->cause, sizeof err->cause, cause);
    text_store(err->request_id, sizeof err->request_id,
               headers_get(&reply->headers, "x-ms-request-id"));
    err->fault = err->code == ERROR_CAPACITY_PAUSED ? FAULT_LASTING : fault_of(reply->status);
    err->retry_at_ms =
        reply->retry_after_ms > 0 ? clock_now_ms(onelake->clock) + reply->retry_after_ms : 0;
    if (err->code == ERROR_PERMISSION_DENIED || err->code == ERROR_CREDENTIAL_REJECTED)
        err->hint = "Make the service's identity a Contributor in the workspace, and turn on the "
                    "tenant setting that lets apps outside Fabric access OneLake.";
    else if (err->code != ERROR_CAPACITY_PAUSED)
        err->hint = "Check LAKESYNC_ONELAKE_DFS_URL and LAKESYNC_ONELAKE_BLOB_URL, and that the "
                    "item keeps its tables in OneLake.";
    return false;
}

static bool call_storage(const struct onelake *onelake, struct arena *arena, struct call *call,
                         struct reply *out, struct error *err)
{
    call_add_header(arena, call, "x-ms-version", "2023-11-03");
    return transport_send(&onelake->transport, arena, call, out, err) &&
           (reply_is_success(out) || classify(onelake, arena, out, err));
}

/* OneLake writes booleans as strings, and leaves false ones out. */
static bool is_true(const cJSON *value)
{
    bool flag = false;
    return json_to_bool(value, &flag) && flag;
}

static bool visit_page(struct arena *arena, const struct reply *reply, entry_visitor *visit,
                       void *context, struct error *err)
{
    const cJSON *paths = json_get(json_parse(arena, reply->body, reply->body_size, err), "paths");
    if (!cJSON_IsArray(paths))
        return FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "OneLake's answer is not a listing");
    JSON_EACH(path, paths) {
        const char *slash = strrchr(text_or(json_text(path, "name"), ""), '/');
        struct entry entry = {slash ? slash + 1 : NULL, is_true(json_get(path, "isDirectory")),
                              is_true(json_get(path, "isShortcut"))};
        if (text_is_empty(entry.name))
            return FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE,
                        "OneLake's listing has an entry without a name");
        if (!time_parse(json_text(path, "lastModified"), &entry.modified_at_ms))
            entry.modified_at_ms = 0;
        visit(&entry, context);
    }
    return true;
}

/* Visits one page, and moves `*continuation` on: to NULL after the last. */
static bool list_page(const struct onelake *onelake, struct arena *arena, const char *list_url,
                      const char **continuation, entry_visitor *visit, void *context,
                      struct error *err)
{
    struct arena *scratch = arena_new();
    struct call call = {.method = "GET", .url = list_url};
    if (*continuation)
        call.url = text_format(scratch, "%s&continuation=%s", list_url,
                               url_encode(scratch, *continuation));
    struct reply reply;
    bool listed = call_storage(onelake, scratch, &call, &reply, err) &&
                  visit_page(scratch, &reply, visit, context, err);
    if (listed)
        *continuation =
            text_copy(arena, text_or(headers_get(&reply.headers, "x-ms-continuation"), NULL));
    arena_free(scratch);
    return listed;
}

bool storage_list(const struct onelake *onelake, const char *path, entry_visitor *visit,
                  void *context, struct error *err)
{
    struct arena *arena = arena_new();
    const char *url = text_format(
        arena, "%s/%s?resource=filesystem&recursive=false&getShortcutMetadata=true&directory=%s/%s",
        onelake->dfs_url, onelake->workspace_id, onelake->item_id, path);
    const char *continuation = NULL;
    bool listed = false;
    int pages = 0;
    do
        listed = list_page(onelake, arena, url, &continuation, visit, context, err);
    while (listed && continuation && ++pages < PAGES_MAX);
    if (listed && continuation)
        listed = FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "OneLake's listing goes on beyond %d pages",
                      PAGES_MAX);
    arena_free(arena);
    return listed;
}

static const char *blob_url(const struct onelake *onelake, struct arena *arena, const char *path)
{
    return text_format(arena, "%s/%s/%s/%s", onelake->blob_url, onelake->workspace_id,
                       onelake->item_id, path);
}

bool storage_get(const struct onelake *onelake, struct arena *arena, const char *path,
                 struct bytes *out, struct error *err)
{
    struct reply reply;
    if (!call_storage(onelake, arena,
                      &(struct call){.method = "GET", .url = blob_url(onelake, arena, path)},
                      &reply, err))
        return false;
    *out = (struct bytes){(const unsigned char *)reply.body, reply.body_size};
    return true;
}

bool storage_put_if_absent(const struct onelake *onelake, struct arena *arena, const char *path,
                           struct bytes content, struct error *err)
{
    struct call call = {.method = "PUT",
                        .url = blob_url(onelake, arena, path),
                        .body = (const char *)content.data,
                        .body_size = content.size};
    call_add_header(arena, &call, "Content-Type", "application/octet-stream");
    call_add_header(arena, &call, "x-ms-blob-type", "BlockBlob");
    call_add_header(arena, &call, "If-None-Match", "*");
    struct reply reply;
    return call_storage(onelake, arena, &call, &reply, err);
}
