#include "lakesync/worker/target_names.h"

#include "lakesync/worker/name_cache.h"

/* With the workspace in it, so that an id alone reveals no name in a workspace of someone else's.
 */
static const char *item_key(struct arena *arena, const char *workspace, const struct target *target)
{
    return text_format(arena, "%s/%s", workspace, target->spec.item);
}

void target_names_recall(const struct engine *engine, struct arena *arena, struct target *target)
{
    struct name_cache *cache = engine->name_cache;
    struct endpoint_ref *ref = &target->ref;
    if (!ref->workspace_name && !guid_is_valid(target->spec.workspace))
        ref->workspace_name = target->spec.workspace;
    /* Until a name is resolved, it is not known to be a workspace that the caller may use. */
    if (!cache || (!ref->workspace_id && target->allowed_workspaces.count > 0))
        return;
    if (!ref->workspace_name)
        ref->workspace_name = name_cache_get(cache, arena, target->tenant, ref->workspace_id);
    const char *workspace = text_or(ref->workspace_id, target->spec.workspace);
    if (!ref->name)
        ref->name =
            name_cache_get(cache, arena, target->tenant, item_key(arena, workspace, target));
}

void target_names_keep(const struct engine *engine, struct arena *arena,
                       const struct target *target)
{
    struct name_cache *cache = engine->name_cache;
    const struct endpoint_ref *ref = &target->ref;
    const char *tenant = target->tenant;
    if (!cache)
        return;
    if (guid_is_valid(target->spec.workspace))
        name_cache_want_workspace(cache, tenant, ref->workspace_id,
                                  clock_now_ms(store_clock(engine->store)));
    else
        name_cache_put(cache, arena, tenant, ref->workspace_id, ref->workspace_name);
    if (!guid_is_valid(target->spec.item) || !ref->name)
        return;
    name_cache_put(cache, arena, tenant, item_key(arena, ref->workspace_id, target), ref->name);
    if (ref->workspace_name)
        name_cache_put(cache, arena, tenant, item_key(arena, ref->workspace_name, target),
                       ref->name);
}
