#include "lakesync/base/text.h"
#include "lakesync/entra/jwks_cache.h"
#include "unit/unit.h"

#define TENANT "7e4a4700-0000-4000-8000-000000000001"

struct authority {
    struct arena *arena;
    struct transport transport;
    struct clock clock;
    struct jwks_cache *cache;
    const char *key_id; /* NULL while it is down. */
    int64_t now_ms;
    int fetches;
    struct error err;
};

static const char *key_set(struct arena *arena, const char *id, size_t size, const char *members)
{
    struct bytes modulus = {memset(arena_alloc(arena, size), 0xff, size), size};
    return text_format(
        arena, "{\"keys\":[{\"kty\":\"RSA\",\"kid\":\"%s\",\"n\":\"%s\",\"e\":\"AQAB\"%s}]}", id,
        base64url_encode(arena, modulus), members);
}

static bool answer(void *self, struct arena *arena, const struct call *call, struct reply *out,
                   struct error *err)
{
    struct authority *authority = self;
    assert_string_equal(call->url, "https://entra.test/" TENANT "/discovery/v2.0/keys");
    authority->fetches++;
    const char *body = authority->key_id ? key_set(arena, authority->key_id, 256, "") : "{}";
    *out = (struct reply){.status = 200, .body = body, .body_size = strlen(body)};
    return true;
}

static int64_t now_ms(void *self)
{
    return ((struct authority *)self)->now_ms;
}

static void release(void *cache)
{
    jwks_cache_free(cache);
}

static struct authority *authority_new(struct arena *arena, const char *key_id)
{
    struct authority *self = arena_alloc(arena, sizeof *self);
    *self = (struct authority){arena, {answer, self}, {now_ms, self}, NULL, key_id, DAY_MS};
    self->cache = jwks_cache_new("https://entra.test", TENANT, &self->transport, &self->clock);
    arena_defer(arena, release, self->cache);
    return self;
}

static bool find(struct authority *self, const char *id, bool may_block)
{
    struct jwk key;
    return jwks_cache_find(self->cache, self->arena, id, may_block, &key, &self->err);
}

static void only_a_thread_that_may_block_fetches(void **state)
{
    struct authority *entra = authority_new(*state, "a");

    assert_false(find(entra, "a", false));
    assert_int_equal(entra->err.fault, FAULT_BUSY);
    assert_int_equal(entra->fetches, 0);
    assert_true(find(entra, "a", true));
    assert_true(find(entra, "a", false));
}

static void unknown_keys_refetch_once_in_five_minutes(void **state)
{
    struct authority *entra = authority_new(*state, "a");
    assert_true(find(entra, "a", true));
    assert_false(find(entra, "b", true));
    entra->key_id = "b";

    entra->now_ms += 5 * MINUTE_MS - 1;
    assert_false(find(entra, "b", true));
    assert_int_equal(entra->err.code, ERROR_UNAUTHORIZED);
    entra->now_ms += 1;
    assert_true(find(entra, "b", true));
    assert_int_equal(entra->fetches, 3);
}

static void a_withdrawn_key_is_gone_within_an_hour(void **state)
{
    struct authority *entra = authority_new(*state, "a");
    assert_true(find(entra, "a", true));
    entra->key_id = "b";
    entra->now_ms += HOUR_MS;

    assert_false(find(entra, "a", true));
}

static void the_last_good_set_outlives_an_outage(void **state)
{
    struct authority *entra = authority_new(*state, "a");
    assert_true(find(entra, "a", true));
    entra->key_id = NULL;
    entra->now_ms += HOUR_MS;

    assert_true(find(entra, "a", true));
    assert_false(find(entra, "b", true));
    assert_int_equal(entra->err.fault, FAULT_PASSING);
    assert_int_equal(entra->fetches, 2);
}

static void a_failed_first_fetch_is_soon_repeated(void **state)
{
    struct authority *entra = authority_new(*state, NULL);
    assert_false(find(entra, "a", true));
    entra->key_id = "a";

    assert_false(find(entra, "a", true));
    entra->now_ms += 5 * SECOND_MS;
    assert_true(find(entra, "a", true));
}

static size_t usable_keys(struct arena *arena, size_t size, const char *members)
{
    const char *text = key_set(arena, "a", size, members);
    return jwks_parse(arena, text, strlen(text), TENANT).count;
}

static void weak_and_foreign_keys_are_left_out(void **state)
{
    assert_int_equal(usable_keys(*state, 256, ",\"issuer\":\"https://e/{tenantid}/v2.0\""), 1);
    assert_int_equal(usable_keys(*state, 256, ",\"issuer\":\"https://e/other/v2.0\""), 0);
    assert_int_equal(usable_keys(*state, 256, ",\"use\":\"enc\""), 0);
    assert_int_equal(usable_keys(*state, 128, ""), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_a_thread_that_may_block_fetches),
        TEST(unknown_keys_refetch_once_in_five_minutes),
        TEST(a_withdrawn_key_is_gone_within_an_hour),
        TEST(the_last_good_set_outlives_an_outage),
        TEST(a_failed_first_fetch_is_soon_repeated),
        TEST(weak_and_foreign_keys_are_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
