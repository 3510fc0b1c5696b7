#include "fake_issuer.h"

#define REFUSAL "{\"error_description\":\"AADSTS7000215: Wrong secret.\"}"

static void a_token_is_kept_for_each_tenant_and_scope(void **state)
{
    struct fake *fake = fake_with_secret(*state);

    for (int round = 0; round < 2; round++) {
        assert_string_equal(fake_get_for(fake, NULL, FABRIC), "token-1");
        assert_string_equal(fake_get_for(fake, NULL, STORAGE), "token-2");
        assert_string_equal(fake_get_for(fake, OTHER_TENANT, FABRIC), "token-3");
    }
}

static void the_own_tenant_is_one_however_it_is_written(void **state)
{
    struct fake *fake = fake_with_secret(*state);

    assert_string_equal(fake_get_for(fake, "", FABRIC), "token-1");
    assert_string_equal(fake_get_for(fake, TENANT, FABRIC), "token-1");
    assert_string_equal(fake_get_for(fake, "7E4A4700-0000-4000-8000-00000000000A", FABRIC),
                        "token-1");
}

static void a_full_cache_drops_what_was_idle_longest(void **state)
{
    struct fake *fake = fake_with_secret(*state);
    assert_string_equal(fake_get_for(fake, NULL, STORAGE), "token-1");

    for (int i = 0; i < 600; i++) {
        fake->now_ms++;
        assert_string_equal(fake_get(fake), "token-2");
        fake_get_for(fake, text_format(*state, "tenant-%d", i), FABRIC);
    }

    assert_string_equal(fake_get_for(fake, NULL, STORAGE), "token-603");
}

static void a_token_is_renewed_five_minutes_early(void **state)
{
    struct fake *fake = fake_with_secret(*state);
    fake_get(fake);

    fake->now_ms += 55 * MINUTE_MS - 1;
    assert_string_equal(fake_get(fake), "token-1");
    fake->now_ms += 1;
    assert_string_equal(fake_get(fake), "token-2");
}

static void the_old_token_serves_while_renewals_fail_30_seconds_apart(void **state)
{
    struct fake *fake = fake_with_secret(*state);
    fake_get(fake);
    fake_answer(fake, 401, REFUSAL);

    for (fake->now_ms += 55 * MINUTE_MS; fake->now_ms < START_MS + HOUR_MS; fake->now_ms += 100)
        assert_string_equal(fake_get(fake), "token-1");

    assert_int_equal(fake->calls, 1 + 10);
    assert_string_equal(fake_get(fake), "(none)");
    assert_string_equal(fake->err.cause, "AADSTS7000215");
}

static void a_failure_is_not_kept_for_later_callers(void **state)
{
    struct fake *fake = fake_with_secret(*state);
    fake_answer(fake, 401, REFUSAL);
    assert_string_equal(fake_get(fake), "(none)");

    fake->reply.status = 0;

    assert_string_equal(fake_get(fake), "token-2");
}

static void a_rejected_token_is_replaced_once(void **state)
{
    struct fake *fake = fake_with_secret(*state);
    fake_get(fake);

    for (int caller = 0; caller < 3; caller++) {
        tokens_reject(fake->tokens, TENANT, FABRIC, "token-1");
        assert_string_equal(fake_get(fake), "token-2");
    }
}

static void a_rejected_token_is_not_served_when_its_renewal_fails(void **state)
{
    struct fake *fake = fake_with_secret(*state);
    tokens_reject(fake->tokens, NULL, FABRIC, fake_get(fake));
    fake_answer(fake, 503, "");

    assert_string_equal(fake_get(fake), "(none)");
    assert_int_equal(fake->err.fault, FAULT_PASSING);
}

static void an_issuer_that_repeats_a_rejected_token_is_asked_30_seconds_apart(void **state)
{
    struct fake *fake = fake_with_secret(*state);
    fake_answer(fake, 200, "{\"access_token\":\"same\",\"expires_on\":\"1800086400\"}");

    for (; fake->now_ms < START_MS + MINUTE_MS; fake->now_ms += 100) {
        assert_string_equal(fake_get(fake), "same");
        tokens_reject(fake->tokens, NULL, FABRIC, "same");
    }

    assert_int_equal(fake->calls, 3);
}

static void an_issuer_that_repeats_a_dying_token_is_asked_30_seconds_apart(void **state)
{
    struct fake *fake = fake_with_secret(*state);
    fake_answer(fake, 200, "{\"access_token\":\"same\",\"expires_on\":\"1800000060\"}");

    for (; fake->now_ms < START_MS + 2 * MINUTE_MS; fake->now_ms += 100)
        assert_string_equal(fake_get(fake), "same");

    assert_int_equal(fake->calls, 4);
}

static void retry_after_binds_every_scope_of_the_tenant(void **state)
{
    struct fake *fake = fake_with_secret(*state);
    fake->reply = (struct reply){.status = 429, .body = "", .retry_after_ms = MINUTE_MS};
    assert_string_equal(fake_get(fake), "(none)");
    fake->reply.status = 0;

    fake->now_ms += MINUTE_MS - 1;
    assert_string_equal(fake_get(fake), "(none)");
    assert_string_equal(fake_get_for(fake, NULL, STORAGE), "(none)");
    assert_int_equal(fake->err.fault, FAULT_THROTTLED);
    assert_int_equal(fake->err.retry_at_ms, START_MS + MINUTE_MS);
    assert_string_equal(fake_get_for(fake, OTHER_TENANT, FABRIC), "token-2");
    fake->now_ms += 1;
    assert_string_equal(fake_get(fake), "token-3");
}

static void retry_after_postpones_an_early_renewal(void **state)
{
    struct fake *fake = fake_with_secret(*state);
    fake_get(fake);
    fake->reply = (struct reply){.status = 503, .body = "", .retry_after_ms = 2 * MINUTE_MS};
    fake->now_ms += 55 * MINUTE_MS;
    fake_get(fake);

    fake->now_ms += MINUTE_MS;

    assert_string_equal(fake_get(fake), "token-1");
    assert_int_equal(fake->calls, 2);
}

struct caller {
    struct fake *fake;
    pthread_t thread;
    char outcome[64]; /* The token, or the failure's cause. */
};

static void *call(void *context)
{
    struct caller *caller = context;
    struct arena *arena = arena_new();
    struct error err = {0};
    const char *token = tokens_get(caller->fake->tokens, arena, NULL, FABRIC, &err);
    text_store(caller->outcome, sizeof caller->outcome, text_or(token, err.cause));
    arena_free(arena);
    return NULL;
}

/* Returns once the caller is held in its call to the issuer. */
static void start_renewer(struct fake *fake, struct caller *caller)
{
    int calls = fake->calls;
    fake->is_holding = true;
    caller->fake = fake;
    assert_int_equal(pthread_create(&caller->thread, NULL, call, caller), 0);
    WAIT_UNTIL(fake->calls > calls);
}

static void assert_a_crowd_shares_one_attempt(struct fake *fake, const char *outcome)
{
    struct caller callers[8];
    start_renewer(fake, &callers[0]);
    for (size_t i = 1; i < COUNT_OF(callers); i++) {
        /* A caller reads the clock under the cache's lock, which it gives up only to wait. */
        int clock_reads = fake->clock_reads;
        callers[i].fake = fake;
        assert_int_equal(pthread_create(&callers[i].thread, NULL, call, &callers[i]), 0);
        WAIT_UNTIL(fake->clock_reads > clock_reads);
    }
    fake->is_holding = false;
    for (size_t i = 0; i < COUNT_OF(callers); i++)
        pthread_join(callers[i].thread, NULL);
    for (size_t i = 0; i < COUNT_OF(callers); i++)
        assert_string_equal(callers[i].outcome, outcome);
    assert_int_equal(fake->calls, 1);
}

static void callers_without_a_token_share_one_renewal(void **state)
{
    assert_a_crowd_shares_one_attempt(fake_with_secret(*state), "token-1");
}

static void callers_that_waited_share_the_failure(void **state)
{
    struct fake *fake = fake_with_secret(*state);
    fake_answer(fake, 401, REFUSAL);

    assert_a_crowd_shares_one_attempt(fake, "AADSTS7000215");
}

static void others_get_the_old_token_during_an_early_renewal(void **state)
{
    struct fake *fake = fake_with_secret(*state);
    fake_get(fake);
    fake->now_ms += 56 * MINUTE_MS;
    struct caller renewer;
    start_renewer(fake, &renewer);

    const char *meanwhile = fake_get(fake);
    fake->is_holding = false;
    pthread_join(renewer.thread, NULL);

    assert_string_equal(meanwhile, "token-1");
    assert_string_equal(renewer.outcome, "token-2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_token_is_kept_for_each_tenant_and_scope),
        TEST(the_own_tenant_is_one_however_it_is_written),
        TEST(a_full_cache_drops_what_was_idle_longest),
        TEST(a_token_is_renewed_five_minutes_early),
        TEST(the_old_token_serves_while_renewals_fail_30_seconds_apart),
        TEST(a_failure_is_not_kept_for_later_callers),
        TEST(a_rejected_token_is_replaced_once),
        TEST(a_rejected_token_is_not_served_when_its_renewal_fails),
        TEST(an_issuer_that_repeats_a_rejected_token_is_asked_30_seconds_apart),
        TEST(an_issuer_that_repeats_a_dying_token_is_asked_30_seconds_apart),
        TEST(retry_after_binds_every_scope_of_the_tenant),
        TEST(retry_after_postpones_an_early_renewal),
        TEST(callers_without_a_token_share_one_renewal),
        TEST(callers_that_waited_share_the_failure),
        TEST(others_get_the_old_token_during_an_early_renewal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
