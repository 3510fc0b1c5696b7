#include "lakesync/worker/resolve.h"

#include "lakesync/worker/item_cache.h"
#include "lakesync/worker/target_names.h"

#define NAME_TRUSTED_MS (30 * SECOND_MS)

struct search {
    struct session *session;
    struct arena *arena;
    const struct target *target;
    const char *path;
    const char *noun;
    enum error_code not_found;
    bool (*admits)(const struct target *target, const struct item *item); /* NULL for all. */
};

/* A miss, or a list for "*", counts only if Fabric was asked after the job arrived. */
static int64_t fresh_since_ms(const struct target *target)
{
    return max_i64(target->created_at_ms + 1, target->look_up_after_ms);
}

static bool list(const struct search *search, int64_t since_ms, struct listing *out,
                 struct error *err)
{
    struct fabric fabric = session_fabric(search->session);
    if (!item_cache_get(search->session->engine->item_cache, &fabric, search->arena,
                        search->target->tenant, search->path, since_ms, out, err))
        return false;
    size_t kept = 0;
    EACH(item, &out->items)
        if (!search->admits || search->admits(search->target, item))
            out->items.items[kept++] = *item;
    out->items.count = kept;
    return true;
}

static bool is_clear_hit(const struct item *item, const char *wanted)
{
    return item && (text_equal(item->id, wanted) || text_equal(item->name, wanted)) &&
           item->provisioning != PROVISIONING_UNDER_WAY &&
           item->provisioning != PROVISIONING_FAILED;
}

/* A refresh shows that an item has lost its endpoint, and a watch looks its items up now and then.
 * Any other job might go on passing on the history of an endpoint that is gone. */
static int64_t trusted_since_ms(const struct target *target, const char *wanted)
{
    if (!guid_is_valid(wanted))
        return target->created_at_ms - NAME_TRUSTED_MS;
    return target->spec.mode == MODE_SYNC || target->spec.yields ? 0 : fresh_since_ms(target);
}

static const struct item *look_for(const struct search *search, const char *wanted,
                                   struct error *err)
{
    const struct target *target = search->target;
    int64_t since_ms = max_i64(trusted_since_ms(target, wanted), target->look_up_after_ms);
    for (;; since_ms = fresh_since_ms(target)) {
        struct listing listing;
        if (!list(search, since_ms, &listing, err))
            return NULL;
        const struct item *item = catalog_pick(search->arena, &listing.items, wanted, search->noun,
                                               search->not_found, err);
        if (is_clear_hit(item, wanted) || listing.fetched_at_ms >= fresh_since_ms(target) ||
            since_ms == fresh_since_ms(target))
            return item;
    }
}

/* Misses may use about half of the quota. */
static const struct item *find(const struct search *search, const char *wanted, struct error *err)
{
    const struct engine *engine = search->session->engine;
    const struct item *item = look_for(search, wanted, err);
    if (!item && (err->code == ERROR_ITEM_NOT_FOUND || err->code == ERROR_WORKSPACE_NOT_FOUND))
        item_cache_note_miss(engine->item_cache, search->arena, search->target->tenant,
                             search->path, clock_now_ms(store_clock(engine->store)),
                             2 * MINUTE_MS / engine->settings->quota_per_minute);
    return item;
}

/* Asking for an id costs a call for each unknown one, while any number can share a list. */
static bool takes_id_directly(const struct session *session, const char *wanted)
{
    const struct engine *engine = session->engine;
    return guid_is_valid(wanted) &&
           !item_cache_has_many_misses(engine->item_cache,
                                       clock_now_ms(store_clock(engine->store)));
}

static bool is_allowed(const struct target *target, const struct item *workspace)
{
    return workspace_is_allowed(&target->allowed_workspaces, workspace->id);
}

bool resolve_workspace(struct session *session, struct arena *arena, struct target *target,
                       struct error *err)
{
    const char *wanted = target->spec.workspace;
    if (takes_id_directly(session, wanted))
        return true;
    struct search search = {session,          arena,       target,
                            "/v1/workspaces", "workspace", ERROR_WORKSPACE_NOT_FOUND};
    const struct item *workspace = find(&search, wanted, err);
    if (!workspace &&
        (err->code == ERROR_WORKSPACE_NOT_FOUND || err->code == ERROR_AMBIGUOUS_NAME)) {
        /* Again among the caller's own, so that the error names no workspace of anyone else's. */
        search.admits = is_allowed;
        workspace = find(&search, wanted, err);
    }
    if (!workspace) /* An id must not need the right to list workspaces. */
        return guid_is_valid(wanted) && err->code == ERROR_PERMISSION_DENIED;
    if (!is_allowed(target, workspace))
        return FAIL(err, ERROR_FORBIDDEN, "this caller may not use the workspace \"%s\"", wanted);
    target->ref.workspace_id = workspace->id;
    target->ref.workspace_name = workspace->name;
    return true;
}

/* These have an endpoint of their own name, but Fabric does not say which it is. */
static bool is_database(const struct item *item)
{
    return text_equal(item->type, "SQLDatabase") || text_equal(item->type, "CosmosDBDatabase");
}

static bool has_endpoint(const struct target *target, const struct item *item)
{
    (void)target;
    return fabric_collection_of(item->type) || is_database(item);
}

static struct search search_of_kind(struct session *session, struct arena *arena,
                                    const struct target *target)
{
    static const char *const lists[] = {
        [KIND_LAKEHOUSE] = "lakehouses",
        [KIND_ITEM] = "items",
        [KIND_SQL_ENDPOINT] =
            "items?type=SQLEndpoint", /* sqlEndpoints refuses service principals. */
    };
    static const char *const nouns[] = {"lakehouse", "item with a SQL endpoint", "SQL endpoint"};
    enum item_kind kind = target->spec.kind;
    const char *path =
        text_format(arena, "/v1/workspaces/%s/%s", target->ref.workspace_id, lists[kind]);
    return (struct search){session,
                           arena,
                           target,
                           path,
                           nouns[kind],
                           ERROR_ITEM_NOT_FOUND,
                           kind == KIND_ITEM ? has_endpoint : NULL};
}

static struct item as_endpoint(struct item item)
{
    item.sql_endpoint_id = item.id;
    item.provisioning = PROVISIONING_DONE;
    return item;
}

static bool fail_look_up(const struct target *target, struct error *err)
{
    /* The name may have passed to another workspace since we listed them. */
    if (err->code == ERROR_WORKSPACE_NOT_FOUND && !guid_is_valid(target->spec.workspace))
        err->fault = FAULT_DOUBTFUL;
    return false;
}

bool resolve_all(struct session *session, struct arena *arena, const struct target *target,
                 struct items *out, struct error *err)
{
    struct search search = search_of_kind(session, arena, target);
    struct listing listing;
    if (!list(&search, fresh_since_ms(target), &listing, err))
        return fail_look_up(target, err);
    target_names_keep(session->engine, arena, target);
    *out = listing.items;
    EACH(item, out)
        *item = target->spec.kind == KIND_SQL_ENDPOINT ? as_endpoint(*item) : *item;
    if (out->count > 0)
        return true;
    error_format(err, ERROR_ITEM_NOT_FOUND, "the workspace holds no %s", search.noun);
    text_store(err->cause, sizeof err->cause, CAUSE_NO_ITEMS);
    return false;
}

static bool holds_tables(const struct target *target, const struct item *item)
{
    return has_endpoint(target, item) || text_equal(item->type, "Warehouse");
}

static const char *hint_for_type(const struct item *item)
{
    if (text_equal(item->type, "Warehouse"))
        return "A warehouse shows its own writes at once, and has no sql_endpoint to refresh. Sync "
               "the lakehouses that it reads.";
    if (text_equal(item->type, "SQLEndpoint"))
        return "A lakehouse's id is not the id of its SQL endpoint. Give the lakehouse's own id or "
               "name, or give this one as sql_endpoint.";
    if (has_endpoint(NULL, item))
        return "Give it as item, which takes every kind that has a SQL endpoint.";
    return "Give the item that holds the tables. If this one has a SQL analytics endpoint, give "
           "that as sql_endpoint.";
}

/* For a miss: it may be there after all, but of another type than the request asked for. That takes
 * another list, so it is left out while misses are many. */
static void explain_type(struct search search, struct error *err)
{
    const struct engine *engine = search.session->engine;
    const struct target_spec *spec = &search.target->spec;
    if (spec->kind != KIND_ITEM &&
        item_cache_has_many_misses(engine->item_cache, clock_now_ms(store_clock(engine->store))))
        return;
    search.path =
        text_format(search.arena, "/v1/workspaces/%s/items", search.target->ref.workspace_id);
    /* An item shares its name with its endpoint and its semantic model. */
    search.admits = holds_tables;
    struct error miss;
    const struct item *item = find(&search, spec->item, &miss);
    search.admits = NULL;
    if (!item && miss.code == ERROR_ITEM_NOT_FOUND)
        item = look_for(&search, spec->item, &miss);
    const char *wanted_type = spec->kind == KIND_LAKEHOUSE ? "Lakehouse" : "SQLEndpoint";
    if (!item ||
        (spec->kind == KIND_ITEM ? has_endpoint(NULL, item) : text_equal(item->type, wanted_type)))
        return;
    error_format(err, spec->kind == KIND_ITEM ? ERROR_ENDPOINT_UNAVAILABLE : ERROR_ITEM_NOT_FOUND,
                 "\"%s\" is a %s, not %s %s", item->name, item->type,
                 spec->kind == KIND_ITEM ? "an" : "a", search.noun);
    err->hint = hint_for_type(item);
}

static bool check_ready(const struct item *item, struct error *err)
{
    if (item->provisioning == PROVISIONING_DONE)
        return true;
    if (item->provisioning == PROVISIONING_FAILED)
        return FAIL(err, ERROR_ENDPOINT_UNAVAILABLE, "provisioning of its SQL endpoint has failed");
    error_format(err, ERROR_ENDPOINT_UNAVAILABLE, "its SQL endpoint is still provisioning");
    err->fault = FAULT_BUSY;
    return false;
}

/* The endpoint of the database's name is its own only if nothing else could be the owner. */
static const struct item *follow_database(struct search search, const char *id, struct error *err)
{
    struct listing listing;
    search.admits = NULL;
    if (!list(&search, fresh_since_ms(search.target), &listing, err))
        return NULL;
    const struct item *listed =
        catalog_pick(search.arena, &listing.items, id, search.noun, search.not_found, err);
    if (!listed) {
        err->fault = FAULT_DOUBTFUL;
        return NULL;
    }
    struct item database = *listed;
    int endpoints = 0;
    bool has_rival = false;
    EACH(item, &listing.items) {
        if (!text_equal(item->name, database.name) || text_equal(item->id, database.id))
            continue;
        has_rival = has_rival || has_endpoint(search.target, item);
        if (text_equal(item->type, "SQLEndpoint")) {
            endpoints++;
            database.sql_endpoint_id = item->id;
        }
    }
    if (has_rival || endpoints > 1) {
        error_format(err, ERROR_ENDPOINT_UNAVAILABLE,
                     "Fabric names no SQL endpoint for a %s, and another item shares its name",
                     database.type);
        err->hint = "Give the id of its SQL analytics endpoint as sql_endpoint.";
        return NULL;
    }
    database.provisioning = endpoints == 1 ? PROVISIONING_DONE : PROVISIONING_UNDER_WAY;
    return arena_copy(search.arena, &database, sizeof database);
}

static const struct item *find_item(struct search search, struct error *err)
{
    const struct target_spec *spec = &search.target->spec;
    const struct item *item = &(struct item){.id = spec->item, .type = "Lakehouse"};
    if (spec->kind != KIND_LAKEHOUSE || !takes_id_directly(search.session, spec->item))
        item = find(&search, spec->item, err);
    if (!item)
        return NULL;
    if (is_database(item))
        return follow_database(search, item->id, err);
    if (spec->kind == KIND_SQL_ENDPOINT || item->provisioning != PROVISIONING_UNKNOWN)
        return arena_copy(search.arena, item, sizeof *item);
    const char *collection =
        fabric_collection_of(spec->kind == KIND_LAKEHOUSE ? "Lakehouse" : item->type);
    search.path = text_format(search.arena, "/v1/workspaces/%s/%s/%s",
                              search.target->ref.workspace_id, collection, item->id);
    search.admits = NULL;
    bool was_listed = item->name;
    item = find(&search, item->id, err);
    if (!item && was_listed && err->code == ERROR_ITEM_NOT_FOUND)
        err->fault = FAULT_DOUBTFUL;
    return item;
}

bool resolve_item(struct session *session, struct arena *arena, struct target *target,
                  struct item *out, struct error *err)
{
    struct search search = search_of_kind(session, arena, target);
    const struct item *item = find_item(search, err);
    if (!item && err->code == ERROR_ITEM_NOT_FOUND && err->fault == FAULT_LASTING) {
        target_names_keep(session->engine, arena, target);
        explain_type(search, err);
    }
    if (!item)
        return fail_look_up(target, err);
    *out = target->spec.kind == KIND_SQL_ENDPOINT ? as_endpoint(*item) : *item;
    target->ref.name = out->name;
    target_names_keep(session->engine, arena, target);
    return check_ready(out, err) || fail_look_up(target, err);
}

struct endpoint_ref resolve_ref(const struct target *target, const struct item *item)
{
    return (struct endpoint_ref){target->ref.workspace_id,
                                 item->id,
                                 item->type,
                                 item->name,
                                 item->sql_endpoint_id,
                                 item->default_schema,
                                 target->ref.workspace_name};
}
