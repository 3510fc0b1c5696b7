#include "lakesync/worker/directory.h"

#include <stdlib.h>

#include "lakesync/store/endpoints.h"
#include "lakesync/worker/recent.h"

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
    struct recent place;
    struct content content; /* While `is_loading`, only the loading thread touches it. */
    size_t item_count;
    int users;
    bool is_loading;
    uint64_t failures;
    struct error failure; /* The latest. */
};

struct directory {
    pthread_mutex_t mutex;
    pthread_cond_t loaded;
    struct recent *first;
};

struct directory *directory_new(void)
{
    struct directory *directory = must_calloc(sizeof *directory);
    pthread_mutex_init(&directory->mutex, NULL);
    pthread_cond_init(&directory->loaded, NULL);
    return directory;
}

/* Drops the unused entries that lie beyond the limits. */
static void evict(struct directory *directory, size_t entries_max)
{
    size_t entries = 0;
    size_t items = 0;
    for (struct recent **link = &directory->first; *link;) {
        struct look_up *entry = (struct look_up *)*link;
        items += entry->item_count;
        if ((++entries > entries_max || items > CACHED_ITEMS_MAX) && entry->users == 0) {
            *link = entry->place.next;
            arena_free(entry->content.arena);
            free(entry);
        } else {
            link = &entry->place.next;
        }
    }
}

void directory_free(struct directory *directory)
{
    if (!directory)
        return;
    evict(directory, 0);
    pthread_cond_destroy(&directory->loaded);
    pthread_mutex_destroy(&directory->mutex);
    free(directory);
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
static bool obtain(struct directory *directory, struct look_up *entry, const struct fabric *fabric,
                   const char *path, int64_t since_ms, struct error *err)
{
    uint64_t failures = entry->failures;
    while (entry->is_loading)
        pthread_cond_wait(&directory->loaded, &directory->mutex);
    if (entry->content.is_whole && entry->content.listing.fetched_at_ms >= since_ms)
        return true;
    /* A lasting refusal is asked for again: it may predate what this caller has just set up. */
    if (entry->failures != failures && fault_is_temporary(&entry->failure)) {
        *err = entry->failure;
        return false;
    }
    entry->is_loading = true;
    pthread_mutex_unlock(&directory->mutex);
    bool loaded = load(&entry->content, fabric, path, since_ms, err);
    pthread_mutex_lock(&directory->mutex);
    entry->is_loading = false;
    entry->item_count = entry->content.listing.items.count;
    if (!loaded) {
        entry->failures++;
        entry->failure = *err;
    }
    evict(directory, ENTRIES_MAX);
    pthread_cond_broadcast(&directory->loaded);
    return loaded;
}

bool directory_get(struct directory *directory, const struct fabric *fabric, struct arena *arena,
                   const char *tenant, const char *path, int64_t since_ms, struct listing *out,
                   struct error *err)
{
    pthread_mutex_lock(&directory->mutex);
    struct look_up *entry =
        recent_use(&directory->first, tenant_key(arena, tenant, path), sizeof *entry);
    entry->users++;
    bool found = obtain(directory, entry, fabric, path, since_ms, err);
    if (found) {
        *out = (struct listing){.fetched_at_ms = entry->content.listing.fetched_at_ms};
        add_items(arena, &out->items, &entry->content.listing.items);
    }
    entry->users--;
    pthread_mutex_unlock(&directory->mutex);
    return found;
}
