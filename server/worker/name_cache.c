#include "lakesync/worker/name_cache.h"

#include <stdlib.h>

#include "lakesync/base/log.h"
#include "lakesync/base/lru.h"
#include "lakesync/fabric/items.h"
#include "lakesync/store/endpoints.h"
#include "lakesync/worker/session.h"

enum { NAMES_MAX = 4096, WORKSPACES_MAX = 20 * 1000, PAGES_MAX = 20, QUOTA_DIVISOR = 20 };

#define LIST_TRUSTED_MS (10 * MINUTE_MS)
#define RETRY_MS MINUTE_MS

struct name {
    struct lru_entry link;
    struct arena *arena;
    const char *text;
};

/* One for each tenant. */
struct workspace_list {
    struct lru_entry link;
    struct arena *arena;
    struct items workspaces;
    int64_t trusted_until_ms;
    int64_t retry_at_ms;
    bool is_scheduled;
    struct budget budget; /* Only the scheduled call touches it. */
};

struct name_cache {
    struct name_cache_scheduler scheduler;
    pthread_mutex_t mutex;
    struct lru_entry *names;
    size_t name_count;
    struct lru_entry *lists;
};

struct name_cache *name_cache_new(struct name_cache_scheduler scheduler)
{
    struct name_cache *cache = must_calloc(sizeof *cache);
    cache->scheduler = scheduler;
    pthread_mutex_init(&cache->mutex, NULL);
    return cache;
}

static void drop_name(struct name_cache *cache, struct lru_entry **link)
{
    struct name *name = (struct name *)*link;
    *link = name->link.next;
    cache->name_count -= name->text != NULL;
    arena_free(name->arena);
    free(name);
}

void name_cache_free(struct name_cache *cache)
{
    if (!cache)
        return;
    while (cache->names)
        drop_name(cache, &cache->names);
    while (cache->lists) {
        struct workspace_list *list = (struct workspace_list *)cache->lists;
        cache->lists = list->link.next;
        arena_free(list->arena);
        free(list);
    }
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

/* The three functions below are called with the mutex held. */

static struct workspace_list *list_of(struct name_cache *cache, const char *tenant)
{
    return lru_use(&cache->lists, text_or(tenant, ""), sizeof(struct workspace_list));
}

static const char *listed_name(const struct workspace_list *list, const char *workspace_id)
{
    EACH(workspace, &list->workspaces)
        if (text_equal(workspace->id, workspace_id))
            return workspace->name;
    return NULL;
}

/* Stores `text` unless it is empty, and gives the name that the key then has, or NULL. */
static const char *use_name(struct name_cache *cache, const char *key, const char *text)
{
    struct name *name = lru_use(&cache->names, key, sizeof *name);
    if (!text_is_empty(text) && !text_equal(name->text, text)) {
        cache->name_count += !name->text;
        arena_free(name->arena);
        name->arena = arena_new();
        name->text = text_copy(name->arena, text);
    }
    text = name->text;
    if (!text)
        drop_name(cache, &cache->names);
    if (cache->name_count > NAMES_MAX) {
        struct lru_entry **last = &cache->names;
        while ((*last)->next)
            last = &(*last)->next;
        drop_name(cache, last);
    }
    return text;
}

void name_cache_put(struct name_cache *cache, struct arena *arena, const char *tenant,
                    const char *key, const char *name)
{
    pthread_mutex_lock(&cache->mutex);
    use_name(cache, tenant_key(arena, tenant, key), name);
    pthread_mutex_unlock(&cache->mutex);
}

const char *name_cache_get(struct name_cache *cache, struct arena *arena, const char *tenant,
                           const char *key)
{
    pthread_mutex_lock(&cache->mutex);
    const char *listed = listed_name(list_of(cache, tenant), key);
    const char *name = text_copy(arena, use_name(cache, tenant_key(arena, tenant, key), listed));
    pthread_mutex_unlock(&cache->mutex);
    return name;
}

void name_cache_want_workspace(struct name_cache *cache, const char *tenant,
                               const char *workspace_id, int64_t now_ms)
{
    pthread_mutex_lock(&cache->mutex);
    struct workspace_list *list = list_of(cache, tenant);
    bool is_due = !list->is_scheduled && now_ms >= list->retry_at_ms &&
                  (now_ms >= list->trusted_until_ms || !listed_name(list, workspace_id));
    list->is_scheduled = list->is_scheduled || is_due;
    pthread_mutex_unlock(&cache->mutex);
    if (is_due)
        cache->scheduler.schedule(cache->scheduler.self, text_or(list->link.key, NULL));
}

/* Adds the ids and names of as many pages as the budget allows. */
static bool read_pages(struct session *session, struct budget *budget, struct arena *arena,
                       struct items *out, struct error *err)
{
    struct fabric fabric = session_fabric(session);
    int64_t per_minute = session->engine->settings->quota_per_minute / QUOTA_DIVISOR;
    struct arena *scratch = arena_new();
    const char *continuation = NULL;
    bool is_read = true;
    for (int pages = 0; is_read && (pages == 0 || continuation); pages++) {
        struct items page = {0};
        if (pages == PAGES_MAX || out->count >= WORKSPACES_MAX ||
            budget_take(budget, per_minute, false, clock_now_ms(fabric.clock)) != 0)
            is_read = FAIL(err, ERROR_TOO_LARGE, "names have had their share of the quota");
        else
            is_read =
                fabric_get_items(&fabric, scratch, "/v1/workspaces", &continuation, &page, err);
        EACH(workspace, &page)
            LIST_ADD(arena, out, item_copy(arena, workspace));
    }
    arena_free(scratch);
    return is_read;
}

void name_cache_list_workspaces(const struct engine *engine, const char *tenant)
{
    struct name_cache *cache = engine->name_cache;
    pthread_mutex_lock(&cache->mutex);
    struct workspace_list *list = list_of(cache, tenant);
    pthread_mutex_unlock(&cache->mutex);

    struct session session = {engine, tenant, .is_optional = true, .is_dispensable = true};
    struct arena *arena = arena_new();
    struct items workspaces = {0};
    struct error err;
    bool is_whole = read_pages(&session, &list->budget, arena, &workspaces, &err);
    if (!is_whole)
        LOG(LOG_DEBUG, "cannot list the names of workspaces", "error", err.message);

    int64_t now_ms = clock_now_ms(store_clock(engine->store));
    pthread_mutex_lock(&cache->mutex);
    list->is_scheduled = false;
    list->retry_at_ms = is_whole ? 0 : now_ms + RETRY_MS;
    if (is_whole || workspaces.count > 0) {
        struct arena *outdated = list->arena;
        list->arena = arena;
        list->workspaces = workspaces;
        list->trusted_until_ms = now_ms + LIST_TRUSTED_MS;
        arena = outdated;
    }
    pthread_mutex_unlock(&cache->mutex);
    arena_free(arena);
}
