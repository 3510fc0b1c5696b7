#include "lakesync/entra/keyring.h"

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

struct keyring {
    struct arena *arena;
    const char *url;
    const char *tenant_id;
    const struct transport *transport;
    const struct clock *clock;

    pthread_mutex_t mutex; /* Guards the rest. Never held during a fetch. */
    pthread_cond_t fetched;
    struct key_set set;
    int64_t refresh_at_ms;
    int64_t refetch_at_ms; /* From when an unknown key is worth a fetch. */
    bool is_fetching;
    bool last_fetch_failed;
};

struct keyring *keyring_new(const char *authority_url, const char *tenant_id,
                            const struct transport *transport, const struct clock *clock)
{
    struct arena *arena = arena_new();
    struct keyring *keyring = arena_alloc(arena, sizeof *keyring);
    *keyring = (struct keyring){
        .arena = arena,
        .url = text_format(arena, "%s/%s/discovery/v2.0/keys", authority_url, tenant_id),
        .tenant_id = text_copy(arena, tenant_id),
        .transport = transport,
        .clock = clock,
    };
    pthread_mutex_init(&keyring->mutex, NULL);
    pthread_cond_init(&keyring->fetched, NULL);
    return keyring;
}

void keyring_free(struct keyring *keyring)
{
    if (!keyring)
        return;
    pthread_cond_destroy(&keyring->fetched);
    pthread_mutex_destroy(&keyring->mutex);
    arena_free(keyring->set.arena);
    arena_free(keyring->arena);
}

static bool download(const struct keyring *keyring, struct key_set *set, struct error *err)
{
    struct call call = {"GET", keyring->url, .timeout_ms = FETCH_TIMEOUT_MS,
                        .reply_size_max = SET_SIZE_MAX};
    struct reply reply;
    if (!transport_send(keyring->transport, set->arena, &call, &reply, err))
        return false;
    if (reply.status != 200)
        return FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "Entra answered %d", reply.status);
    set->keys = jwks_parse(set->arena, reply.body, reply.body_size, keyring->tenant_id);
    return set->keys.count > 0 ||
           FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "Entra's answer holds no usable key");
}

/* The first set does not count as a refetch: a key may roll right after it. */
static void schedule(struct keyring *keyring, bool had_keys)
{
    int64_t now_ms = clock_now_ms(keyring->clock);
    bool failed = keyring->last_fetch_failed;
    int64_t first_gap_ms = failed ? FIRST_SET_RETRY_MS : 0;
    keyring->refetch_at_ms = now_ms + (had_keys ? REFETCH_GAP_MS : first_gap_ms);
    keyring->refresh_at_ms = now_ms + (failed ? REFETCH_GAP_MS : REFRESH_AFTER_MS);
}

/* Called with the mutex, which it gives up meanwhile. */
static void fetch(struct keyring *keyring)
{
    keyring->is_fetching = true;
    pthread_mutex_unlock(&keyring->mutex);
    struct key_set set = {arena_new()};
    struct error err;
    bool is_good = download(keyring, &set, &err);
    if (!is_good)
        LOG(LOG_WARN, "could not fetch Entra's signing keys", "error", err.message);
    pthread_mutex_lock(&keyring->mutex);

    keyring->last_fetch_failed = !is_good;
    schedule(keyring, keyring->set.keys.count > 0);
    arena_free(is_good ? keyring->set.arena : set.arena);
    if (is_good)
        keyring->set = set;
    keyring->is_fetching = false;
    pthread_cond_broadcast(&keyring->fetched);
}

static const struct jwk *look_up(const struct keyring *keyring, const char *id)
{
    EACH(key, &keyring->set.keys)
        if (text_equal(key->id, id))
            return key;
    return NULL;
}

static bool must_wait(const struct keyring *keyring, const char *id)
{
    bool is_known = look_up(keyring, id) != NULL;
    if (keyring->is_fetching)
        return !is_known;
    return clock_now_ms(keyring->clock) >=
           (is_known ? keyring->refresh_at_ms : keyring->refetch_at_ms);
}

static void fetch_or_join(struct keyring *keyring)
{
    if (!keyring->is_fetching)
        fetch(keyring);
    while (keyring->is_fetching) /* For no longer than that fetch's own time limit. */
        condition_wait(&keyring->fetched, &keyring->mutex, FETCH_TIMEOUT_MS);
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

static bool copy_key(const struct keyring *keyring, struct arena *arena, const char *id,
                     struct jwk *out, struct error *err)
{
    const struct jwk *key = look_up(keyring, id);
    if (!key && keyring->last_fetch_failed)
        return fail_as_unavailable(FAULT_PASSING, err);
    if (!key)
        return FAIL(err, ERROR_UNAUTHORIZED, "The token's kid is not one of the tenant's keys.");
    *out = (struct jwk){text_copy(arena, id), copy_bytes(arena, key->modulus),
                        copy_bytes(arena, key->exponent)};
    return true;
}

bool keyring_find(struct keyring *keyring, struct arena *arena, const char *id, bool may_block,
                  struct jwk *out, struct error *err)
{
    pthread_mutex_lock(&keyring->mutex);
    bool waits = must_wait(keyring, id);
    if (waits && may_block)
        fetch_or_join(keyring);
    bool found = waits && !may_block ? fail_as_unavailable(FAULT_BUSY, err)
                                     : copy_key(keyring, arena, id, out, err);
    pthread_mutex_unlock(&keyring->mutex);
    return found;
}
