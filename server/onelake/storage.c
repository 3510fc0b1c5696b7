#include "lakesync/onelake/storage.h"

#include <inttypes.h>
#include <string.h>

#include "lakesync/base/json.h"

enum { PAGE_ENTRIES_MAX = 5000, PAGES_MAX = 1000, ETAG_SIZE_MAX = 100 };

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

bool storage_item_is_gone(const struct error *err)
{
    return err->code == ERROR_ITEM_NOT_FOUND && !storage_is_absent(err);
}

bool storage_is_refused(const struct error *err)
{
    return err->fault == FAULT_LASTING && !text_is_empty(err->cause) &&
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

static const char *unquote(struct arena *arena, const char *etag)
{
    if (text_is_empty(etag))
        return NULL;
    etag += *etag == '"';
    return text_clip(arena, etag, (size_t)min_i64(ETAG_SIZE_MAX, (int64_t)strcspn(etag, "\"")));
}

struct listing {
    struct arena *arena;
    const char *url;
    const char *continuation; /* NULL before the first page and after the last. */
    entry_visitor *visit;
    void *context;
    int64_t visited;
};

static bool visit_page(struct listing *listing, struct arena *arena, const struct reply *reply,
                       struct error *err)
{
    const cJSON *paths = json_get(json_parse(arena, reply->body, reply->body_size, err), "paths");
    if (!cJSON_IsArray(paths))
        return FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "OneLake's answer is not a listing");
    JSON_EACH(path, paths) {
        const char *slash = strrchr(text_or(json_text(path, "name"), ""), '/');
        struct entry entry = {slash ? slash + 1 : NULL, is_true(json_get(path, "isDirectory")),
                              is_true(json_get(path, "isShortcut")),
                              .etag = unquote(arena, json_text(path, "etag"))};
        if (text_is_empty(entry.name))
            return FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE,
                        "OneLake's listing has an entry without a name");
        if (!time_parse(json_text(path, "lastModified"), &entry.modified_at_ms))
            entry.modified_at_ms = 0;
        listing->visit(&entry, listing->context);
        listing->visited++;
    }
    return true;
}

static bool list_page(const struct onelake *onelake, struct listing *listing, struct error *err)
{
    struct arena *scratch = arena_new();
    struct call call = {.method = "GET", .url = listing->url};
    if (listing->continuation)
        call.url = text_format(scratch, "%s&continuation=%s", listing->url,
                               url_encode(scratch, listing->continuation));
    struct reply reply;
    bool listed = call_storage(onelake, scratch, &call, &reply, err) &&
                  visit_page(listing, scratch, &reply, err);
    if (listed)
        listing->continuation = text_copy(
            listing->arena, text_or(headers_get(&reply.headers, "x-ms-continuation"), NULL));
    arena_free(scratch);
    return listed;
}

bool storage_list_some(const struct onelake *onelake, const char *path, int64_t count,
                       entry_visitor *visit, void *context, bool *out_has_more, struct error *err)
{
    struct listing listing = {arena_new(), .visit = visit, .context = context};
    listing.url = text_format(listing.arena,
                              "%s/%s?resource=filesystem&recursive=false&getShortcutMetadata=true"
                              "&maxResults=%" PRId64 "&directory=%s/%s",
                              onelake->dfs_url, onelake->workspace_id,
                              min_i64(count, PAGE_ENTRIES_MAX), onelake->item_id, path);
    bool listed = list_page(onelake, &listing, err);
    for (int pages = 1; listed && listing.continuation && listing.visited < count; pages++)
        listed = pages < PAGES_MAX ? list_page(onelake, &listing, err)
                                   : FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE,
                                          "OneLake's listing goes on beyond %d pages", PAGES_MAX);
    *out_has_more = listing.continuation != NULL;
    arena_free(listing.arena);
    return listed;
}

bool storage_list(const struct onelake *onelake, const char *path, entry_visitor *visit,
                  void *context, struct error *err)
{
    bool has_more = false;
    return storage_list_some(onelake, path, INT64_MAX, visit, context, &has_more, err);
}

static const char *blob_url(const struct onelake *onelake, struct arena *arena, const char *path)
{
    return text_format(arena, "%s/%s/%s/%s", onelake->blob_url, onelake->workspace_id,
                       onelake->item_id, path);
}

static bool read_properties(struct arena *arena, const struct reply *reply,
                            struct file_properties *out, struct error *err)
{
    out->etag = unquote(arena, headers_get(&reply->headers, "ETag"));
    return (time_parse(headers_get(&reply->headers, "Last-Modified"), &out->modified_at_ms) &&
            out->modified_at_ms != 0) ||
           FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "OneLake gives no time for a file");
}

bool storage_get_properties(const struct onelake *onelake, struct arena *arena, const char *path,
                            struct file_properties *out, struct error *err)
{
    struct call call = {.method = "HEAD", .url = blob_url(onelake, arena, path)};
    struct reply reply;
    *out = (struct file_properties){0};
    return call_storage(onelake, arena, &call, &reply, err)
               ? read_properties(arena, &reply, out, err)
               : storage_is_absent(err);
}

/* The size of the whole file, if the reply is the range that starts at `offset`. */
static bool read_file_size(struct arena *arena, const struct reply *reply, int64_t offset,
                           int64_t *out)
{
    int64_t end = offset + (int64_t)reply->body_size;
    *out = end;
    if (reply->status != 206)
        return offset == 0;
    const char *range = headers_get(&reply->headers, "Content-Range");
    const char *start = text_format(arena, "bytes %" PRId64 "-%" PRId64 "/", offset, end - 1);
    return end > offset && text_starts_with(range, start) &&
           text_to_integer(range + strlen(start), end, INT64_MAX, out);
}

bool storage_get_range(const struct onelake *onelake, struct arena *arena, const char *path,
                       int64_t offset, int64_t size, struct file_range *out, struct error *err)
{
    struct call call = {.method = "GET", .url = blob_url(onelake, arena, path)};
    call_add_header(arena, &call, "Range",
                    text_format(arena, "bytes=%" PRId64 "-%" PRId64, offset, offset + size - 1));
    struct reply reply;
    int64_t file_size = 0;
    if (!call_storage(onelake, arena, &call, &reply, err))
        return false;
    if (!read_file_size(arena, &reply, offset, &file_size))
        return FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE,
                    "OneLake's answer is not the range of the file that was asked for");
    out->content = (struct bytes){(const unsigned char *)reply.body, reply.body_size};
    out->file_size = file_size;
    out->is_last = offset + (int64_t)reply.body_size == file_size;
    return read_properties(arena, &reply, &out->file, err);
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
