#include "lakesync/worker/item_cache.h"

#include <stdlib.h>

#include "lakesync/base/lru.h"
#include "lakesync/store/endpoints.h"

enum {
    ENTRIES_MAX = 4096,
    CACHED_ITEMS_MAX = 100 * 1000,
    LIST_ITEMS_MAX = 50 * 1000,
    LIST_PAGES_MAX = 2000,
    PAGES_PER_STEP_MAX = 20,
};

/* What one look-up has brought so far. */
struct content {
    struct arena *arena; /* NULL before the first. */
    struct listing listing;
    const char *continuation;
    int pages;
    bool is_whole;
};

struct look_up {
    struct lru_entry link;
    struct content content; /* While `is_loading`, only the loading thread touches it. */
    size_t item_count;
    int users;
    bool is_loading;
    uint64_t failures;
    struct error failure; /* The latest. */
};

struct item_cache {
    pthread_mutex_t mutex;
    pthread_cond_t loaded;
    struct lru_entry *first;
};

struct item_cache *item_cache_new(void)
{
    struct item_cache *cache = must_calloc(sizeof *cache);
    pthread_mutex_init(&cache->mutex, NULL);
    pthread_cond_init(&cache->loaded, NULL);
    return cache;
}

/* Drops the unused entries that lie beyond the limits. */
static void evict(struct item_cache *cache, size_t entries_max)
{
    size_t entries = 0;
    size_t items = 0;
    for (struct lru_entry **link = &cache->first; *link;) {
        struct look_up *entry = (struct look_up *)*link;
        items += entry->item_count;
        if ((++entries > entries_max || items > CACHED_ITEMS_MAX) && entry->users == 0) {
            *link = entry->link.next;
            arena_free(entry->content.arena);
            free(entry);
        } else {
            link = &entry->link.next;
        }
    }
}

void item_cache_free(struct item_cache *cache)
{
    if (!cache)
        return;
    evict(cache, 0);
    pthread_cond_destroy(&cache->loaded);
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

static void add_items(struct arena *arena, struct items *to, const struct items *from)
{
    EACH(item, from)
        LIST_ADD(arena, to, item_copy(arena, item));
}

static bool load_page(struct content *content, const struct fabric *fabric, const char *path,
                      struct error *err)
{
    struct arena *scratch = arena_new();
    struct items page = {0};
    const char *continuation = content->continuation;
    bool loaded = fabric_get_items(fabric, scratch, path, &continuation, &page, err);
    if (loaded && (++content->pages > LIST_PAGES_MAX ||
                   content->listing.items.count + page.count > LIST_ITEMS_MAX))
        loaded = FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE,
                      "Fabric's list goes on beyond %d items or %d pages", LIST_ITEMS_MAX,
                      LIST_PAGES_MAX);
    if (loaded) {
        add_items(content->arena, &content->listing.items, &page);
        content->continuation = text_copy(content->arena, continuation);
        content->is_whole = !continuation;
    }
    arena_free(scratch);
    return loaded;
}

static void forget(struct content *content)
{
    arena_free(content->arena);
    *content = (struct content){0};
}

static bool load(struct content *content, const struct fabric *fabric, const char *path,
                 int64_t since_ms, struct error *err)
{
    if (content->pages == 0 || content->listing.fetched_at_ms < since_ms) {
        forget(content);
        *content =
            (struct content){arena_new(), .listing.fetched_at_ms = clock_now_ms(fabric->clock)};
    }
    for (int pages = 0; !content->is_whole; pages++) {
        if (pages == PAGES_PER_STEP_MAX) {
            error_format(err, ERROR_REFRESH_FAILED, "Fabric's list has more pages to read");
            err->fault = FAULT_PACED;
            return false;
        }
        if (!load_page(content, fabric, path, err)) {
            if (!fault_is_temporary(err))
                forget(content);
            return false;
        }
    }
    return true;
}

/* Called with the mutex held. A wait ends when the loader's calls do, and each has a time-out. */
static bool obtain(struct item_cache *cache, struct look_up *entry, const struct fabric *fabric,
                   const char *path, int64_t since_ms, struct error *err)
{
    uint64_t failures = entry->failures;
    while (entry->is_loading)
        pthread_cond_wait(&cache->loaded, &cache->mutex);
    if (entry->content.is_whole && entry->content.listing.fetched_at_ms >= since_ms)
        return true;
    /* A lasting refusal is asked for again: it may predate what this caller has just set up. */
    if (entry->failures != failures && fault_is_temporary(&entry->failure)) {
        *err = entry->failure;
        return false;
    }
    entry->is_loading = true;
    pthread_mutex_unlock(&cache->mutex);
    bool loaded = load(&entry->content, fabric, path, since_ms, err);
    pthread_mutex_lock(&cache->mutex);
    entry->is_loading = false;
    entry->item_count = entry->content.listing.items.count;
    if (!loaded) {
        entry->failures++;
        entry->failure = *err;
    }
    evict(cache, ENTRIES_MAX);
    pthread_cond_broadcast(&cache->loaded);
    return loaded;
}

bool item_cache_get(struct item_cache *cache, const struct fabric *fabric, struct arena *arena,
                    const char *tenant, const char *path, int64_t since_ms, struct listing *out,
                    struct error *err)
{
    pthread_mutex_lock(&cache->mutex);
    struct look_up *entry = lru_use(&cache->first, tenant_key(arena, tenant, path), sizeof *entry);
    entry->users++;
    bool found = obtain(cache, entry, fabric, path, since_ms, err);
    if (found) {
        *out = (struct listing){.fetched_at_ms = entry->content.listing.fetched_at_ms};
        add_items(arena, &out->items, &entry->content.listing.items);
    }
    entry->users--;
    pthread_mutex_unlock(&cache->mutex);
    return found;
}
