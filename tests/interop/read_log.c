/* Prints, as JSON, the head and the definition of each table in the folder Tables here. The local
 * files stand for OneLake. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lakesync/base/json.h"
#include "lakesync/onelake/definitions.h"
#include "lakesync/onelake/storage.h"

#define ITEM "item/"
#define DATE "Thu, 01 Jan 2026 00:00:00 GMT"

static void add_header(struct arena *arena, struct reply *reply, const char *name, const char *text)
{
    LIST_ADD(arena, &reply->headers, (struct header){name, text});
}

static bool list_folder(struct arena *arena, const char *path, struct reply *out)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    cJSON *body = json_object(arena);
    cJSON *paths = cJSON_AddArrayToObject(body, "paths");
    for (struct dirent *file = readdir(folder); file; file = readdir(folder)) {
        if (file->d_name[0] == '.')
            continue;
        cJSON *entry = json_append_object(paths);
        json_add_text(entry, "name", text_format(arena, "%s/%s", path, file->d_name));
        json_add_text(entry, "isDirectory", file->d_type == DT_DIR ? "true" : NULL);
        json_add_text(entry, "lastModified", DATE);
    }
    closedir(folder);
    *out = (struct reply){.status = 200, .body = json_print(arena, body)};
    out->body_size = strlen(out->body);
    return true;
}

/* `range` is bytes=FIRST-LAST. */
static bool read_range(struct arena *arena, const char *path, const char *range, struct reply *out)
{
    int file = open(path, O_RDONLY);
    if (file < 0)
        return false;
    char *dash = NULL;
    long first = strtol(range + strlen("bytes="), &dash, 10);
    size_t size = (size_t)(strtol(dash + 1, NULL, 10) - first + 1);
    char *body = arena_alloc(arena, size + 1);
    long count = pread(file, body, size, first);
    *out = (struct reply){.status = 206, .body = body, .body_size = (size_t)count};
    add_header(arena, out, "Last-Modified", DATE);
    add_header(arena, out, "Content-Range",
               text_format(arena, "bytes %ld-%ld/%ld", first, first + count - 1,
                           (long)lseek(file, 0, SEEK_END)));
    close(file);
    return true;
}

static bool answer(void *self, struct arena *arena, const struct call *call, struct reply *out,
                   struct error *err)
{
    const char *path = url_decode(arena, strstr(call->url, ITEM) + strlen(ITEM));
    const char *range = text_or(headers_get(&call->headers, "Range"), "bytes=0-0");
    if (text_starts_with(call->url, "dfs") ? list_folder(arena, path, out)
                                           : read_range(arena, path, range, out))
        return true;
    *out = (struct reply){.status = 404, .body = ""};
    add_header(arena, out, "x-ms-error-code", "PathNotFound");
    return true;
}

static void describe(cJSON *table, const struct definition_read *read)
{
    const struct table_definition *definition = &read->definition;
    json_add_integer(table, "head", read->head->commit.version);
    json_add_text(table, "trouble", definition->trouble);
    json_add_text(table, "column_mapping", text_or(definition->mapping_mode, "none"));
    cJSON *columns = cJSON_AddArrayToObject(table, "columns");
    EACH(column, &definition->columns)
        cJSON_AddItemToArray(
            columns, cJSON_CreateStringArray((const char *[]){column->name, column->type}, 2));
    cJSON *features = cJSON_AddArrayToObject(table, "features");
    EACH(feature, &definition->features)
        cJSON_AddItemToArray(features, json_of_text(*feature));
}

static bool print_tables(const struct onelake *onelake, struct arena *arena, struct error *err)
{
    struct folder_listing listing = {0};
    struct heads *heads = &listing.folders;
    if (!onelake_list_tables(onelake, arena, false, false, &listing, err) ||
        !onelake_read_heads(onelake, arena, heads, heads->count, err))
        return false;
    cJSON *tables = json_object(arena);
    EACH(head, heads) {
        struct definition_read read = {head};
        if (!onelake_read_definitions(onelake, arena, &read, 1, err))
            return false;
        describe(cJSON_AddObjectToObject(tables, head->folder.name), &read);
    }
    puts(json_print(arena, tables));
    return true;
}

int main(void)
{
    struct arena *arena = arena_new();
    struct onelake onelake = {{answer}, &system_clock, NULL, "dfs", "blob", "workspace", "item"};
    struct error err;
    bool is_read = print_tables(&onelake, arena, &err);
    if (!is_read)
        fprintf(stderr, "%s\n", err.message);
    arena_free(arena);
    return !is_read;
}
