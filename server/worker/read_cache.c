#include "lakesync/worker/read_cache.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "lakesync/base/time.h"

#define CACHE_SIZE_MAX (12 * MIB)
#define LIFE_MS MINUTE_MS
#define BUSY_WAIT_MIN_MS 20

struct cached_read {
    const char *key;
    int64_t asked_at_ms;
    bool is_busy;
    char *value; /* Packed, or NULL. */
    struct cached_read *next;
};

struct read_cache {
    pthread_mutex_t mutex;
    void *tree;
    struct cached_read *oldest; /* In the order in which they came. */
    struct cached_read **last_link;
    size_t count;
    size_t size;
};

struct read_cache *read_cache_new(void)
{
    struct read_cache *cache = must_calloc(sizeof *cache);
    pthread_mutex_init(&cache->mutex, NULL);
    cache->last_link = &cache->oldest;
    return cache;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct cached_read *)a)->key, ((const struct cached_read *)b)->key);
}

static size_t size_of(const struct cached_read *entry)
{
    return sizeof *entry + strlen(entry->key) + strlen(text_or(entry->value, ""));
}

static void append(struct read_cache *cache, struct cached_read *entry)
{
    entry->next = NULL;
    *cache->last_link = entry;
    cache->last_link = &entry->next;
}

/* Drops the oldest entries while they have expired or the cache is full. Busy ones go to the back.
 */
static void evict(struct read_cache *cache, int64_t expired_before_ms)
{
    for (size_t left = cache->count; left > 0 && cache->oldest; left--) {
        struct cached_read *entry = cache->oldest;
        if (entry->asked_at_ms >= expired_before_ms && cache->size <= CACHE_SIZE_MAX)
            return;
        cache->oldest = entry->next;
        if (!cache->oldest)
            cache->last_link = &cache->oldest;
        if (entry->is_busy && expired_before_ms != TIME_NEVER) {
            append(cache, entry);
            continue;
        }
        tdelete(entry, &cache->tree, compare_keys);
        cache->count--;
        cache->size -= size_of(entry);
        free(entry->value);
        free(entry);
    }
}

void read_cache_free(struct read_cache *cache)
{
    if (!cache)
        return;
    evict(cache, TIME_NEVER);
    pthread_mutex_destroy(&cache->mutex);
    free(cache);
}

static struct cached_read *find_or_add(struct read_cache *cache, const char *key)
{
    struct cached_read **found = tfind(&(struct cached_read){key}, &cache->tree, compare_keys);
    if (found)
        return *found;
    struct cached_read *entry = must_calloc(sizeof *entry + strlen(key) + 1);
    entry->key = memcpy(entry + 1, key, strlen(key) + 1);
    if (!tsearch(entry, &cache->tree, compare_keys))
        abort();
    append(cache, entry);
    cache->count++;
    cache->size += size_of(entry);
    return entry;
}

static void set_value(struct read_cache *cache, struct cached_read *entry, const char *value)
{
    cache->size -= size_of(entry);
    free(entry->value);
    entry->value = value ? memcpy(must_calloc(strlen(value) + 1), value, strlen(value) + 1) : NULL;
    cache->size += size_of(entry);
}

enum cache_answer read_cache_get(struct cache_user *user, const char *key,
                                 const struct shape *shape, void *out)
{
    struct read_cache *cache = user->cache;
    enum cache_answer answer = CACHE_MISS;
    pthread_mutex_lock(&cache->mutex);
    evict(cache, user->now_ms - LIFE_MS);
    struct cached_read *entry = find_or_add(cache, key);
    if (entry->is_busy && user->now_ms - entry->asked_at_ms < user->patience_ms) {
        answer = CACHE_BUSY;
        user->retry_at_ms = user->now_ms + clamp_i64((user->now_ms - entry->asked_at_ms) / 4,
                                                     BUSY_WAIT_MIN_MS, SECOND_MS);
    } else if (entry->value && entry->asked_at_ms > user->after_ms &&
               record_unpack(user->arena, shape, entry->value, out)) {
        answer = CACHE_HIT;
    } else {
        set_value(cache, entry, NULL);
        entry->is_busy = true;
        entry->asked_at_ms = user->now_ms;
    }
    pthread_mutex_unlock(&cache->mutex);
    return answer;
}

void read_cache_put(const struct cache_user *user, const char *key, const struct shape *shape,
                    const void *value)
{
    struct read_cache *cache = user->cache;
    struct arena *scratch = arena_new();
    const char *packed = value ? record_pack(scratch, shape, value) : NULL;
    pthread_mutex_lock(&cache->mutex);
    struct cached_read *entry = find_or_add(cache, key);
    set_value(cache, entry, packed);
    entry->is_busy = false;
    entry->asked_at_ms = user->now_ms;
    pthread_mutex_unlock(&cache->mutex);
    arena_free(scratch);
}
