#include "lakesync/fabric/items.h"

#include <string.h>

#include "lakesync/base/encoding.h"
#include "lakesync/base/id.h"

enum { NAME_SIZE_MAX = 1024 };

const char *fabric_collection_of(const char *item_type)
{
    static const char *const collections[][2] = {
        {"Lakehouse", "lakehouses"},
        {"MirroredDatabase", "mirroredDatabases"},
        {"MirroredAzureDatabricksCatalog", "mirroredAzureDatabricksCatalogs"},
        {"MirroredCatalog", "mirroredCatalogs"},
        {"SnowflakeDatabase", "snowflakeDatabases"},
    };
    for (size_t i = 0; i < COUNT_OF(collections); i++)
        if (text_equal(collections[i][0], item_type))
            return collections[i][1];
    return NULL;
}

static enum provisioning read_provisioning(const cJSON *properties, const char *endpoint_id)
{
    const char *status =
        json_text(json_get(properties, "sqlEndpointProperties"), "provisioningStatus");
    if (!properties)
        return PROVISIONING_UNKNOWN;
    if (text_equal(status, "Failed"))
        return PROVISIONING_FAILED;
    return endpoint_id && !text_equal(status, "InProgress") ? PROVISIONING_DONE
                                                            : PROVISIONING_UNDER_WAY;
}

static bool add_item(struct arena *arena, const cJSON *object, struct items *items)
{
    const cJSON *properties = json_get(object, "properties");
    const char *endpoint_id = json_text(json_get(properties, "sqlEndpointProperties"), "id");
    struct item item = {
        .id = guid_normalize(arena, json_text(object, "id")),
        .name = text_clip(arena, text_or(json_text(object, "displayName"), ""), NAME_SIZE_MAX),
        .type = text_clip(arena, text_or(json_text(object, "type"), "unknown type"), NAME_SIZE_MAX),
        .sql_endpoint_id = guid_normalize(arena, endpoint_id),
        .default_schema =
            text_clip(arena, text_or(json_text(properties, "defaultSchema"), NULL), NAME_SIZE_MAX),
    };
    item.provisioning = read_provisioning(properties, item.sql_endpoint_id);
    LIST_ADD(arena, items, item);
    return item.id && (item.sql_endpoint_id || text_is_empty(endpoint_id));
}

/* continuationToken may or may not be encoded
 * already, so the token in continuationUri is preferred. That URI may name another host, and is
 * never called. */
const char *fabric_read_continuation(struct arena *arena, const cJSON *page)
{
    static const char parameter[] = "continuationToken=";
    const char *in_uri = strstr(text_or(json_text(page, "continuationUri"), ""), parameter);
    const char *token = json_text(page, "continuationToken");
    if (in_uri) {
        in_uri += strlen(parameter);
        token = arena_copy(arena, in_uri, strcspn(in_uri, "&"));
    }
    if (text_is_empty(token))
        return NULL;
    return url_encode(arena, text_or(url_decode(arena, token), token));
}

bool fabric_get_items(const struct fabric *fabric, struct arena *arena, const char *path,
                      const char **continuation, struct items *items, struct error *err)
{
    struct buffer url = {.arena = arena};
    buffer_format(&url, "%s%s", fabric->url, path);
    if (*continuation)
        buffer_format(&url, "%ccontinuationToken=%s", strchr(path, '?') ? '&' : '?', *continuation);
    struct answer answer;
    if (!fabric_call(fabric, arena, &(struct call){.method = "GET", .url = url.data},
                     OCCASION_LOOK_UP, &answer, err))
        return false;
    *continuation = NULL;
    if (guid_is_valid(strrchr(path, '/') + 1))
        return add_item(arena, answer.body, items) ||
               fabric_unreadable(&answer, "does not describe an item", err);
    const cJSON *page = json_get(answer.body, "value");
    if (!cJSON_IsArray(page))
        return fabric_unreadable(&answer, "is not a list", err);
    JSON_EACH(element, page)
        if (!add_item(arena, element, items))
            return fabric_unreadable(&answer, "lists something without a valid id", err);
    *continuation = fabric_read_continuation(arena, answer.body);
    return true;
}
