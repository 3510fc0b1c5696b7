#include "onelake_replies.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "fabric_replies.h"
#include "lakesync/base/encoding.h"
#include "lakesync/base/text.h"

#define LOG_FOLDER "/_delta_log"
#define LAST_CHECKPOINT "_last_checkpoint"
#define PROTOCOL "{\"protocol\":{\"minReaderVersion\":1,\"minWriterVersion\":2}}\n"

enum { CHECKPOINT_INTERVAL = 3 };

struct log_file {
    const char *name;
    int64_t version; /* Of the commit with which it was written. */
    const char *content;
};

struct log_files {
    LIST_OF(struct log_file);
};

/* Each change of schema renames the one column. */
static const char *commit_text(struct arena *arena, enum write_kind kind, int64_t version,
                               bool is_first)
{
    static const char *const texts[] = {
        [WRITE_DATA] = "{\"add\":{\"path\":\"a.parquet\",\"dataChange\":true}}\n",
        [WRITE_MAINTENANCE] = "{\"remove\":{\"path\":\"a.parquet\",\"dataChange\":false}}\n"
                              "{\"add\":{\"path\":\"b.parquet\",\"dataChange\":false}}\n"};
    if (kind != WRITE_SCHEMA)
        return texts[kind];
    cJSON *action = json_object(arena);
    cJSON *metadata = cJSON_AddObjectToObject(action, "metaData");
    json_add_text(metadata, "id", "table");
    json_add_text(metadata, "schemaString",
                  text_format(arena,
                              "{\"type\":\"struct\",\"fields\":[{\"name\":\"c%" PRId64
                              "\",\"type\":\"long\",\"nullable\":true,\"metadata\":{}}]}",
                              version));
    cJSON_AddArrayToObject(metadata, "partitionColumns");
    cJSON_AddObjectToObject(metadata, "configuration");
    return text_format(arena, "{\"commitInfo\":{}}\n%s%s\n", is_first ? PROTOCOL : "",
                       json_print(arena, action));
}

static struct log_files list_log(struct arena *arena, const struct virtual_table *table)
{
    struct log_files files = {0};
    int64_t head = virtual_table_head(table);
    int64_t first = head - virtual_table_delta_version(table, head);
    for (int64_t version = first; version <= head; version++) {
        const char *name = text_format(arena, "%020" PRId64 ".json", version - first);
        const char *content =
            commit_text(arena, table->log.items[version].kind, version, version == first);
        LIST_ADD(arena, &files, (struct log_file){name, version, content});
    }
    int64_t checkpoint = (head - first) / CHECKPOINT_INTERVAL * CHECKPOINT_INTERVAL;
    if (checkpoint > 0) {
        const char *name = text_format(arena, "%020" PRId64 ".checkpoint.parquet", checkpoint);
        const char *pointer = text_format(arena, "{\"version\":%" PRId64 "}", checkpoint);
        LIST_ADD(arena, &files, (struct log_file){name, first + checkpoint, "PAR1"});
        LIST_ADD(arena, &files, (struct log_file){LAST_CHECKPOINT, first + checkpoint, pointer});
    }
    return files;
}

/* By OneLake's clock, and cut to whole seconds. */
static const char *http_date(const struct tenant *tenant, struct arena *arena, int64_t at_ms)
{
    time_t seconds = (at_ms + tenant->onelake_clock_skew_ms) / SECOND_MS;
    struct tm parts;
    char text[32];
    strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&seconds, &parts));
    return text_copy(arena, text);
}

/* No two commits of a table share one, even if they were made in the same millisecond. */
static const char *etag_of(struct arena *arena, int64_t version)
{
    return text_format(arena, "0x8D%" PRIX64, version);
}

static const char *tables_folder(const struct lakehouse *lakehouse)
{
    return lakehouse->has_schemas ? "/Tables/dbo" : "/Tables";
}

/* The table in whose folder the path lies, or NULL. `*out_rest` is what follows that folder. */
static const struct virtual_table *find_table(const struct exchange *exchange, const char *path,
                                              const char **out_rest)
{
    const struct lakehouse *lakehouse = exchange->lakehouse;
    const char *prefix = text_format(exchange->arena, "%s/t", tables_folder(lakehouse));
    const char *found = strstr(path, prefix);
    char *rest = NULL;
    size_t t = found ? strtoul(found + strlen(prefix), &rest, 10) : SIZE_MAX;
    if (t >= lakehouse->table_count || !virtual_table_has_log(&lakehouse->tables[t]))
        return NULL;
    *out_rest = rest;
    return &lakehouse->tables[t];
}

static bool refuse(const struct tenant *tenant, struct exchange *exchange,
                   const struct virtual_table *table)
{
    if (table->is_log_denied) {
        world_note(tenant->world, SAW_LOG_DENIED, "l%zu", exchange->lakehouse->index);
        answer_error(exchange, 403, "AuthorizationPermissionMismatch");
    } else if (table->log_down_until_ms > tenant->world->now_ms) {
        answer_error(exchange, 503, "ServerBusy");
    }
    return exchange->reply.status != 0;
}

static cJSON *add_path(struct arena *arena, cJSON *paths, const char *folder, const char *name)
{
    cJSON *path = json_append_object(paths);
    json_add_text(path, "name", text_format(arena, "%s/%s", folder, name));
    return path;
}

static void add_folder(struct arena *arena, cJSON *paths, const char *parent, const char *name)
{
    json_add_text(add_path(arena, paths, parent, name), "isDirectory", "true");
}

static void add_log(const struct tenant *tenant, struct arena *arena, cJSON *paths,
                    const char *folder, const struct virtual_table *table)
{
    struct log_files files = list_log(arena, table);
    EACH(file, &files) {
        int64_t at_ms = table->log.items[file->version].at_ms;
        cJSON *path = add_path(arena, paths, folder, file->name);
        json_add_text(path, "lastModified", http_date(tenant, arena, at_ms));
        json_add_text(path, "etag", etag_of(arena, file->version));
        json_add_text(path, "contentLength", text_format(arena, "%zu", strlen(file->content)));
    }
}

void answer_listing(const struct tenant *tenant, struct exchange *exchange)
{
    struct arena *arena = exchange->arena;
    const struct lakehouse *lakehouse = exchange->lakehouse;
    const char *folder = strstr(exchange->call->url, "directory=") + strlen("directory=");
    folder = url_decode(arena, arena_copy(arena, folder, strcspn(folder, "&")));
    const char *rest = strchr(folder, '/');
    const struct virtual_table *table = find_table(exchange, folder, &rest);
    if (table && refuse(tenant, exchange, table))
        return;
    cJSON *body = json_object(arena);
    cJSON *paths = cJSON_AddArrayToObject(body, "paths");
    if (table && text_equal(rest, LOG_FOLDER)) {
        add_log(tenant, arena, paths, folder, table);
    } else if (table && text_is_empty(rest)) {
        add_folder(arena, paths, folder, "_delta_log");
    } else if (text_equal(rest, tables_folder(lakehouse))) {
        for (size_t t = 0; t < lakehouse->table_count; t++)
            if (virtual_table_has_log(&lakehouse->tables[t]))
                add_folder(arena, paths, folder, text_format(arena, "t%zu", t));
    } else if (text_equal(rest, "/Tables")) {
        add_folder(arena, paths, folder, "dbo");
    } else {
        answer_error(exchange, 404, "PathNotFound");
        return;
    }
    answer_json(exchange, 200, body);
}

/* `range` is bytes=FIRST-LAST. */
static void send_range(struct exchange *exchange, const char *content, const char *range)
{
    char *dash = NULL;
    size_t size = strlen(content);
    size_t first = strtoul(range + strlen("bytes="), &dash, 10);
    size_t last = strtoul(dash + 1, NULL, 10);
    if (first >= size) {
        answer_error(exchange, 416, "InvalidRange");
        return;
    }
    last = last < size ? last : size - 1;
    exchange->reply.status = 206;
    exchange->reply.body = arena_copy(exchange->arena, content + first, last - first + 1);
    answer_add_header(exchange, "Content-Range",
                      text_format(exchange->arena, "bytes %zu-%zu/%zu", first, last, size));
}

static void send_file(const struct tenant *tenant, struct exchange *exchange,
                      const struct log_file *file, int64_t at_ms)
{
    const char *content = file->content;
    struct arena *arena = exchange->arena;
    const struct headers *headers = &exchange->call->headers;
    const char *range = text_or(headers_get(headers, "x-ms-range"), headers_get(headers, "Range"));
    exchange->reply = (struct reply){.status = 200, .body = content};
    if (range)
        send_range(exchange, content, range);
    answer_add_header(exchange, "Last-Modified", http_date(tenant, arena, at_ms));
    answer_add_header(exchange, "ETag",
                      text_format(arena, "\"%s\"", etag_of(arena, file->version)));
    answer_add_header(exchange, "Content-Length",
                      text_format(arena, "%zu", strlen(exchange->reply.body)));
}

void answer_file(const struct tenant *tenant, struct exchange *exchange)
{
    const char *rest = NULL;
    const struct virtual_table *table = find_table(exchange, exchange->call->url, &rest);
    if (table && refuse(tenant, exchange, table))
        return;
    struct log_files files = table ? list_log(exchange->arena, table) : (struct log_files){0};
    EACH(file, &files) {
        if (text_equal(rest, text_format(exchange->arena, LOG_FOLDER "/%s", file->name))) {
            send_file(tenant, exchange, file, table->log.items[file->version].at_ms);
            return;
        }
    }
    answer_error(exchange, 404, "BlobNotFound");
}
