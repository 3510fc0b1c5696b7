/* Finding the folders that may be tables, level by level, so that no data file is listed. */
#include "lakesync/onelake/delta_log.h"

enum { FOLDERS_MAX = 20 * 1000, SCHEMAS_MAX = 500 };

struct folders {
    struct arena *arena;
    struct texts names;
    bool has_log;
};

static void add_folder(const struct entry *entry, void *context)
{
    struct folders *folders = context;
    folders->has_log = folders->has_log || text_equal(entry->name, DELTA_LOG_FOLDER);
    if ((entry->is_folder || entry->is_shortcut) && folders->names.count <= FOLDERS_MAX)
        LIST_ADD(folders->arena, &folders->names, text_copy(folders->arena, entry->name));
}

static bool add_tables(const struct folders *folders, const char *schema, struct heads *out,
                       struct error *err)
{
    EACH(name, &folders->names)
        LIST_ADD(folders->arena, out, (struct head){{schema, *name}});
    return out->count <= FOLDERS_MAX ||
           FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "the item has more than %d table folders",
                FOLDERS_MAX);
}

static bool add_schema(const struct onelake *onelake, struct arena *arena, const char *schema,
                       struct folder_listing *out, struct error *err)
{
    struct folders folders = {arena};
    if (!storage_list(onelake, storage_path(arena, TABLES_PATH, schema), add_folder, &folders,
                      err)) {
        if (storage_is_refused(err) && !storage_is_absent(err)) {
            LIST_ADD(arena, &out->unlisted, schema);
            LIST_ADD(
                arena, &out->troubles,
                text_format(arena, "the schema %s cannot be listed: %s", schema, err->message));
        }
        return storage_is_refused(err);
    }
    if (!folders.has_log)
        return add_tables(&folders, schema, &out->folders, err);
    LIST_ADD(arena, &out->misplaced, schema);
    LIST_ADD(arena, &out->troubles,
             text_format(arena,
                         "%s is a Delta table outside any schema, where the endpoint does not look",
                         schema));
    return true;
}

/* Moves the folders that have a Delta log from `top` to `tables`. */
static bool separate_tables(const struct onelake *onelake, struct folders *top,
                            struct folders *tables, struct error *err)
{
    struct texts others = {0};
    EACH(name, &top->names) {
        if (delta_log_probe(onelake, top->arena, (struct table_name){.name = *name}, err))
            LIST_ADD(top->arena, &tables->names, *name);
        else if (storage_is_refused(err))
            LIST_ADD(top->arena, &others, *name);
        else
            return false;
    }
    top->names = others;
    return true;
}

bool onelake_list_tables(const struct onelake *onelake, struct arena *arena, bool has_schemas,
                         bool may_have_schemas, struct folder_listing *out, struct error *err)
{
    struct folders top = {arena};
    struct folders tables = {arena};
    if (!storage_list(onelake, TABLES_PATH, add_folder, &top, err))
        return false;
    if (!has_schemas && !may_have_schemas)
        return add_tables(&top, NULL, &out->folders, err);
    if (!has_schemas && !(separate_tables(onelake, &top, &tables, err) &&
                          add_tables(&tables, NULL, &out->folders, err)))
        return false;
    if (top.names.count > SCHEMAS_MAX)
        return FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "the item has more than %d schemas",
                    SCHEMAS_MAX);
    EACH(schema, &top.names)
        if (!add_schema(onelake, arena, *schema, out, err))
            return false;
    return true;
}
