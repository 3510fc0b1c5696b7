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
    MISSES_UNPACED = 16,
};

#define MISS_RECENT_MS (10 * SECOND_MS)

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
    struct content whole; /* The last that was read to its end. It serves while the next loads. */
    struct content next;  /* While `is_loading`, only the loading thread touches it. */
    size_t item_count;
    bool is_loading;
    int64_t loading_since_ms;
    int64_t missed_at_ms;
    int64_t paced_until_ms;
};

struct item_cache {
    pthread_mutex_t mutex;
    struct lru_entry *first;
    int64_t misses_paid_at_ms; /* When the misses so far would have ended, had they been paced. */
    int64_t pacing_until_ms;
};

struct item_cache *item_cache_new(void)
{
    struct item_cache *cache = must_calloc(sizeof *cache);
    pthread_mutex_init(&cache->mutex, NULL);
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
        if ((++entries > entries_max || items > CACHED_ITEMS_MAX) && !entry->is_loading) {
            *link = entry->link.next;
            arena_free(entry->whole.arena);
            arena_free(entry->next.arena);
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

/* Called with the mutex held, which it releases during the calls. */
static bool reload(struct item_cache *cache, struct look_up *entry, const struct fabric *fabric,
                   const char *path, int64_t since_ms, struct error *err)
{
    int64_t now_ms = clock_now_ms(fabric->clock);
    if (entry->is_loading || now_ms < entry->paced_until_ms) {
        error_format(err, ERROR_REFRESH_FAILED, "the look-up is shared with other jobs");
        error_pace_behind(err, entry->loading_since_ms, now_ms);
        err->retry_at_ms = entry->is_loading ? err->retry_at_ms : entry->paced_until_ms;
        return false;
    }
    entry->is_loading = true;
    entry->loading_since_ms = now_ms;
    pthread_mutex_unlock(&cache->mutex);
    bool loaded = load(&entry->next, fabric, path, since_ms, err);
    pthread_mutex_lock(&cache->mutex);
    entry->is_loading = false;
    if (loaded || !fault_is_temporary(err)) {
        forget(&entry->whole);
        entry->whole = entry->next;
        entry->next = (struct content){0};
    }
    entry->item_count = entry->whole.listing.items.count + entry->next.listing.items.count;
    return loaded;
}

bool item_cache_get(struct item_cache *cache, const struct fabric *fabric, struct arena *arena,
                    const char *tenant, const char *path, int64_t since_ms, struct listing *out,
                    struct error *err)
{
    pthread_mutex_lock(&cache->mutex);
    struct look_up *entry = lru_use(&cache->first, tenant_key(arena, tenant, path), sizeof *entry);
    bool is_cached = entry->whole.is_whole && entry->whole.listing.fetched_at_ms >= since_ms;
    bool found = is_cached || reload(cache, entry, fabric, path, since_ms, err);
    if (found) {
        *out = (struct listing){.fetched_at_ms = entry->whole.listing.fetched_at_ms};
        add_items(arena, &out->items, &entry->whole.listing.items);
    }
    if (!is_cached)
        evict(cache, ENTRIES_MAX);
    pthread_mutex_unlock(&cache->mutex);
    return found;
}

/* The pages of all lists in which something was missed of late. */
static int64_t count_missed_pages(const struct item_cache *cache, int64_t now_ms)
{
    int64_t pages = 0;
    for (const struct lru_entry *link = cache->first; link; link = link->next) {
        const struct look_up *entry = (const struct look_up *)link;
        pages += entry->missed_at_ms > now_ms - MISS_RECENT_MS ? entry->whole.pages : 0;
    }
    return pages;
}

void item_cache_note_miss(struct item_cache *cache, struct arena *arena, const char *tenant,
                          const char *path, int64_t now_ms, int64_t call_gap_ms)
{
    int64_t allowance_ms = MISSES_UNPACED * call_gap_ms;
    pthread_mutex_lock(&cache->mutex);
    struct look_up *entry = lru_use(&cache->first, tenant_key(arena, tenant, path), sizeof *entry);
    entry->missed_at_ms = now_ms;
    cache->misses_paid_at_ms =
        min_i64(max_i64(cache->misses_paid_at_ms, now_ms) + call_gap_ms, now_ms + 2 * allowance_ms);
    cache->pacing_until_ms = cache->misses_paid_at_ms - allowance_ms;
    if (now_ms < cache->pacing_until_ms && entry->whole.is_whole)
        entry->paced_until_ms =
            entry->whole.listing.fetched_at_ms +
            min_i64(count_missed_pages(cache, now_ms) * call_gap_ms, MISS_RECENT_MS);
    pthread_mutex_unlock(&cache->mutex);
}

bool item_cache_has_many_misses(struct item_cache *cache, int64_t now_ms)
{
    pthread_mutex_lock(&cache->mutex);
    bool has_many = now_ms < cache->pacing_until_ms;
    pthread_mutex_unlock(&cache->mutex);
    return has_many;
}
