#include "lakesync/entra/jwks_cache.h"

#include "lakesync/base/log.h"
#include "lakesync/base/text.h"

#define FETCH_TIMEOUT_MS (5 * SECOND_MS)
#define FIRST_SET_RETRY_MS (5 * SECOND_MS)
#define REFETCH_GAP_MS (5 * MINUTE_MS)
#define REFRESH_AFTER_MS HOUR_MS
#define SET_SIZE_MAX (512 * KIB)

struct key_set {
    struct arena *arena;
    struct jwks keys;
};

struct jwks_cache {
    struct arena *arena;
    const char *url;
    const char *tenant_id;
    const struct transport *transport;
    const struct clock *clock;

    pthread_mutex_t mutex; /* Guards the rest. Never held during a fetch. */
    pthread_cond_t fetched;
    struct key_set set;
    int64_t refresh_at_ms;
    int64_t refetch_at_ms; /* An unknown key id causes no fetch before this time. */
    bool is_fetching;
    bool last_fetch_failed;
};

struct jwks_cache *jwks_cache_new(const char *authority_url, const char *tenant_id,
                                  const struct transport *transport, const struct clock *clock)
{
    struct arena *arena = arena_new();
    struct jwks_cache *cache = arena_alloc(arena, sizeof *cache);
    *cache = (struct jwks_cache){
        .arena = arena,
        .url = text_format(arena, "%s/%s/discovery/v2.0/keys", authority_url, tenant_id),
        .tenant_id = text_copy(arena, tenant_id),
        .transport = transport,
        .clock = clock,
    };
    pthread_mutex_init(&cache->mutex, NULL);
    pthread_cond_init(&cache->fetched, NULL);
    return cache;
}

void jwks_cache_free(struct jwks_cache *cache)
{
    if (!cache)
        return;
    pthread_cond_destroy(&cache->fetched);
    pthread_mutex_destroy(&cache->mutex);
    arena_free(cache->set.arena);
    arena_free(cache->arena);
}

static bool download(const struct jwks_cache *cache, struct key_set *set, struct error *err)
{
    struct call call = {"GET", cache->url, .timeout_ms = FETCH_TIMEOUT_MS,
                        .reply_size_max = SET_SIZE_MAX};
    struct reply reply;
    if (!transport_send(cache->transport, set->arena, &call, &reply, err))
        return false;
    if (reply.status != 200)
        return FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "Entra answered %d", reply.status);
    set->keys = jwks_parse(set->arena, reply.body, reply.body_size, cache->tenant_id);
    return set->keys.count > 0 ||
           FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "Entra's answer holds no usable key");
}

/* Sets the times of the next fetches. The first fetch starts no pause, since Entra may rotate its
 * keys right after it. */
static void schedule(struct jwks_cache *cache, bool had_keys)
{
    int64_t now_ms = clock_now_ms(cache->clock);
    bool failed = cache->last_fetch_failed;
    int64_t first_gap_ms = failed ? FIRST_SET_RETRY_MS : 0;
    cache->refetch_at_ms = now_ms + (had_keys ? REFETCH_GAP_MS : first_gap_ms);
    cache->refresh_at_ms = now_ms + (failed ? REFETCH_GAP_MS : REFRESH_AFTER_MS);
}

/* Call it with the mutex held. It unlocks during the download. */
static void fetch(struct jwks_cache *cache)
{
    cache->is_fetching = true;
    pthread_mutex_unlock(&cache->mutex);
    struct key_set set = {arena_new()};
    struct error err;
    bool is_good = download(cache, &set, &err);
    if (!is_good)
        LOG(LOG_WARN, "could not fetch Entra's signing keys", "error", err.message);
    pthread_mutex_lock(&cache->mutex);

    cache->last_fetch_failed = !is_good;
    schedule(cache, cache->set.keys.count > 0);
    arena_free(is_good ? cache->set.arena : set.arena);
    if (is_good)
        cache->set = set;
    cache->is_fetching = false;
    pthread_cond_broadcast(&cache->fetched);
}

static const struct jwk *look_up(const struct jwks_cache *cache, const char *id)
{
    EACH(key, &cache->set.keys)
        if (text_equal(key->id, id))
            return key;
    return NULL;
}

static bool must_wait(const struct jwks_cache *cache, const char *id)
{
    bool is_known = look_up(cache, id) != NULL;
    if (cache->is_fetching)
        return !is_known;
    return clock_now_ms(cache->clock) >= (is_known ? cache->refresh_at_ms : cache->refetch_at_ms);
}

static void fetch_or_join(struct jwks_cache *cache)
{
    if (!cache->is_fetching)
        fetch(cache);
    while (cache->is_fetching) /* For no longer than that fetch's own time limit. */
        condition_wait(&cache->fetched, &cache->mutex, FETCH_TIMEOUT_MS);
}

static bool fail_as_unavailable(enum fault fault, struct error *err)
{
    error_format(err, ERROR_STORE_UNAVAILABLE,
                 "The token cannot be checked, because Entra's signing keys cannot be fetched.");
    err->fault = fault;
    err->hint = "Try again shortly. The operator should check that the service reaches "
                "AZURE_AUTHORITY_HOST.";
    return false;
}

static struct bytes copy_bytes(struct arena *arena, struct bytes bytes)
{
    return (struct bytes){arena_copy(arena, bytes.data, bytes.size), bytes.size};
}

static bool copy_key(const struct jwks_cache *cache, struct arena *arena, const char *id,
                     struct jwk *out, struct error *err)
{
    const struct jwk *key = look_up(cache, id);
    if (!key && cache->last_fetch_failed)
        return fail_as_unavailable(FAULT_PASSING, err);
    if (!key)
        return FAIL(err, ERROR_UNAUTHORIZED, "The token's kid is not one of the tenant's keys.");
    *out = (struct jwk){text_copy(arena, id), copy_bytes(arena, key->modulus),
                        copy_bytes(arena, key->exponent)};
    return true;
}

bool jwks_cache_find(struct jwks_cache *cache, struct arena *arena, const char *id, bool may_block,
                     struct jwk *out, struct error *err)
{
    pthread_mutex_lock(&cache->mutex);
    bool waits = must_wait(cache, id);
    if (waits && may_block)
        fetch_or_join(cache);
    bool found = waits && !may_block ? fail_as_unavailable(FAULT_BUSY, err)
                                     : copy_key(cache, arena, id, out, err);
    pthread_mutex_unlock(&cache->mutex);
    return found;
}
