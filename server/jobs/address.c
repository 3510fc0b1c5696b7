#include "lakesync/jobs/address.h"

#include <string.h>

#include "lakesync/base/encoding.h"
#include "lakesync/base/id.h"
#include "lakesync/jobs/connection_string.h"

static const char forms_hint[] =
    "Give WORKSPACE/ITEM, the item's URL in the Fabric portal, a OneLake or fabric-cli path, or a "
    "SQL connection string with its database.";

static const struct item_type {
    const char *suffix;      /* Of a name in OneLake and fabric-cli. */
    const char *portal_path; /* What the portal's URL has before the id. */
    enum item_kind kind;
    bool is_warehouse;
} types[] = {
    {".Lakehouse", "lakehouses", KIND_LAKEHOUSE},
    {".MirroredDatabase", "mirroredDatabases", KIND_ITEM},
    {".MountedRelationalDatabase", NULL, KIND_ITEM},
    {".MirroredAzureDatabricksCatalog", NULL, KIND_ITEM},
    {".MirroredCatalog", NULL, KIND_ITEM},
    {".SnowflakeDatabase", NULL, KIND_ITEM},
    {".SQLDatabase", "sqlDatabases", KIND_ITEM},
    {".CosmosDBDatabase", NULL, KIND_ITEM},
    {".SQLEndpoint", "lakeWarehouses", KIND_SQL_ENDPOINT},
    {NULL, "mirroredWarehouses", KIND_SQL_ENDPOINT},
    {".Warehouse", "warehouses", .is_warehouse = true},
    {".DataWarehouse", "dataWarehouses", .is_warehouse = true},
};

bool address_is_meant(const char *text)
{
    return text && (strchr(text, '/') || connection_string_is_meant(text));
}

/* NULL unless the text ends with the suffix, in any case, and has more before it. */
static const char *without_suffix(struct arena *arena, const char *text, const char *suffix)
{
    if (!suffix || strlen(text) <= strlen(suffix))
        return NULL;
    size_t size = strlen(text) - strlen(suffix);
    return text_equal_nocase(text + size, suffix) ? arena_copy(arena, text, size) : NULL;
}

static bool take_type(const struct item_type *type, struct address *out, struct error *err)
{
    out->kind = type->kind;
    if (!type->is_warehouse)
        return true;
    error_format(err, ERROR_INVALID_REQUEST, "this is a warehouse, which has nothing to sync");
    err->hint = "A warehouse shows its own writes at once. Sync the lakehouses that it reads.";
    return false;
}

static bool take_item(struct arena *arena, const char *segment, struct address *out,
                      struct error *err)
{
    for (const struct item_type *type = types; type < types + COUNT_OF(types); type++) {
        out->item = without_suffix(arena, segment, type->suffix);
        if (out->item)
            return take_type(type, out, err);
    }
    out->item = segment;
    return true;
}

static struct texts after(struct texts segments, size_t count)
{
    return count < segments.count ? (struct texts){segments.items + count, segments.count - count}
                                  : (struct texts){0};
}

static bool is_within_table(const char *segment)
{
    return text_equal(segment, "_delta_log") || text_matches("*.parquet", segment) ||
           strchr(segment, '=');
}

static bool is_item_folder(const char *segment)
{
    return text_equal_nocase(segment, "Tables") || text_equal_nocase(segment, "Files");
}

/* `path` is what follows the item. A path under Files means the whole item. */
static bool take_table(struct texts path, struct address *out, struct error *err)
{
    if (path.count > 0 && !is_item_folder(path.items[0]))
        return FAIL(err, ERROR_INVALID_REQUEST, "only Tables or Files can follow the item");
    if (path.count == 0 || !text_equal_nocase(path.items[0], "Tables"))
        return true;
    if (path.count > 1)
        out->table.name = path.items[1];
    if (path.count > 2 && !is_within_table(path.items[2]))
        out->table = (struct table_name){path.items[1], path.items[2]};
    return true;
}

/* WORKSPACE/ITEM[/Tables/...], where fabric-cli has the workspace's folders before the item. */
static bool read_path(struct arena *arena, struct texts path, struct address *out,
                      struct error *err)
{
    size_t item = 1;
    while (item < path.count && text_matches("*.Folder", path.items[item]))
        item++;
    if (item >= path.count)
        return FAIL(err, ERROR_INVALID_REQUEST, "it must name both a workspace and an item");
    out->workspace = text_or(without_suffix(arena, path.items[0], ".Workspace"), path.items[0]);
    return take_item(arena, path.items[item], out, err) &&
           take_table(after(path, item + 1), out, err);
}

/* .../groups/WORKSPACE/TYPE/ID/... */
static bool read_portal_path(struct arena *arena, struct texts path, struct address *out,
                             struct error *err)
{
    while (path.count > 0 && !text_equal_nocase(path.items[0], "groups"))
        path = after(path, 1);
    if (path.count < 4 || !guid_normalize(arena, path.items[3]))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "the URL names no item; open the item in Fabric, and copy the URL there");
    if (!guid_normalize(arena, path.items[1]))
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "the URL has no workspace id; an item in My workspace must move to another");
    out->workspace = path.items[1];
    out->item = path.items[3];
    for (const struct item_type *type = types; type < types + COUNT_OF(types); type++)
        if (text_equal_nocase(type->portal_path, path.items[2]))
            return take_type(type, out, err);
    return true; /* The look-up tells what it is. */
}

static bool is_onelake_host(const char *host)
{
    return text_matches("*.dfs.fabric.microsoft.com*", host) ||
           text_matches("*.blob.fabric.microsoft.com*", host) || text_matches("*onelake.*", host);
}

static bool is_portal_host(const char *host)
{
    return text_matches("*.fabric.microsoft.com*", host) || text_matches("*.powerbi*.*", host);
}

/* How much of a URL comes before its query or fragment. In OneLake a # is part of a name, and so is
 * a ? that starts no parameter. */
static size_t size_before_query(struct arena *arena, const char *url)
{
    if (!is_onelake_host(arena_copy(arena, url, strcspn(url, "/"))))
        return strcspn(url, "?#");
    const char *query = strchr(url, '?');
    return query && strchr(query, '=') ? (size_t)(query - url) : strlen(url);
}

/* `url` has no scheme. It is split by hand, as pasted names may hold spaces and bare accents. */
static bool read_url(struct arena *arena, const char *url, struct address *out, struct error *err)
{
    struct texts path =
        text_split(arena, arena_copy(arena, url, size_before_query(arena, url)), '/');
    EACH(segment, &path)
        *segment = text_or(url_decode(arena, *segment), *segment);
    const char *authority = path.count > 0 ? path.items[0] : "";
    const char *at_sign = strrchr(authority, '@');
    const char *host = at_sign ? at_sign + 1 : authority;
    if (is_onelake_host(host) && at_sign) {
        path.items[0] = arena_copy(arena, authority, (size_t)(at_sign - authority));
        return read_path(arena, path, out, err);
    }
    if (is_onelake_host(host))
        return read_path(arena, after(path, 1), out, err);
    if (is_portal_host(host))
        return read_portal_path(arena, path, out, err);
    return FAIL(err, ERROR_INVALID_REQUEST, "the URL is neither the Fabric portal's nor OneLake's");
}

static bool read_any_form(struct arena *arena, const char *text, struct address *out,
                          struct error *err)
{
    if (connection_string_is_meant(text))
        return connection_string_parse(arena, text, out, err);
    const char *scheme_end = strstr(text, "://");
    if (scheme_end)
        return read_url(arena, scheme_end + strlen("://"), out, err);
    const char *first = arena_copy(arena, text, strcspn(text, "/"));
    if (text_matches("*.microsoft.com", first) || text_matches("*.powerbi.com", first))
        return read_url(arena, text, out, err);
    return read_path(arena, text_split(arena, text, '/'), out, err);
}

/* Without the quotes or angle brackets that code and chats put around it. */
static const char *unwrap(struct arena *arena, const char *text)
{
    text = text_trim(arena, text);
    bool is_wrapped =
        text_matches("\"*\"", text) || text_matches("'*'", text) || text_matches("<*>", text);
    return is_wrapped ? text_trim(arena, arena_copy(arena, text + 1, strlen(text) - 2)) : text;
}

static bool check_name(struct arena *arena, const char **name, struct error *err)
{
    *name = text_or(guid_normalize(arena, *name), text_trim(arena, *name));
    return (**name && !text_has_control(*name) && utf8_length(*name) <= REQUEST_NAME_LENGTH_MAX &&
            utf8_valid_size(*name, strlen(*name)) == strlen(*name)) ||
           FAIL(err, ERROR_INVALID_REQUEST,
                "each name in it must be one line of text, of 1 to %d characters",
                REQUEST_NAME_LENGTH_MAX);
}

static bool check_table(struct arena *arena, struct table_name *table, struct error *err)
{
    return !table->name ||
           ((!table->schema || check_name(arena, &table->schema, err)) &&
            check_name(arena, &table->name, err) && table_name_check(*table, table->name, err));
}

bool address_parse(struct arena *arena, const char *text, struct address *out, struct error *err)
{
    *out = (struct address){.kind = KIND_ITEM};
    if (read_any_form(arena, unwrap(arena, text), out, err) &&
        check_name(arena, &out->workspace, err) && check_name(arena, &out->item, err) &&
        check_table(arena, &out->table, err))
        return true;
    struct error usual;
    error_format(&usual, err->code, "%s", "");
    err->hint = err->hint == usual.hint ? forms_hint : err->hint;
    return false;
}
