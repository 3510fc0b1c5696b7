#include "lakesync/entra/tokens.h"

#include <stdlib.h>

#include "lakesync/base/log.h"
#include "lakesync/base/text.h"
#include "lakesync/entra/credential.h"
#include "lakesync/entra/renewal.h"

enum { SLOTS_MAX = 512 };

/* A sign-in that takes longer is slow. */
#define SIGN_IN_USUAL_MS 500

/* The cached token of one tenant and scope. */
struct slot {
    struct arena *arena; /* Owns the slot and its texts. */
    const char *tenant;
    const char *scope;
    struct buffer token;
    struct renewal renewal;
    struct error failure; /* Of the latest attempt; ERROR_NONE if that succeeded. */
    uint64_t attempts;    /* How many have ended. */
    bool is_renewing;
    int64_t attempt_began_ms; /* By the monotonic clock. */
    size_t users;             /* A slot is not evicted while a caller renews it or waits for it. */
    int64_t used_at_ms;
};

struct tokens {
    enum credential_kind kind;
    const struct credential_settings *settings;
    const struct transport *transport;
    const struct clock *clock;
    pthread_mutex_t mutex; /* Guards the slots. Never held during a call. */
    pthread_cond_t attempt_ended;
    struct slot *slots[SLOTS_MAX];
    size_t count;
};

struct tokens *tokens_new(const struct credential_settings *settings,
                          const struct transport *transport, const struct clock *clock,
                          struct error *err)
{
    enum credential_kind kind = CREDENTIAL_AUTO;
    if (!credential_choose(settings, &kind, err))
        return NULL;
    struct tokens *tokens = must_calloc(sizeof *tokens);
    *tokens =
        (struct tokens){.kind = kind, .settings = settings, .transport = transport, .clock = clock};
    pthread_mutex_init(&tokens->mutex, NULL);
    pthread_cond_init(&tokens->attempt_ended, NULL);
    return tokens;
}

void tokens_free(struct tokens *tokens)
{
    if (!tokens)
        return;
    for (size_t i = 0; i < tokens->count; i++)
        arena_free(tokens->slots[i]->arena);
    pthread_cond_destroy(&tokens->attempt_ended);
    pthread_mutex_destroy(&tokens->mutex);
    free(tokens);
}

enum credential_kind tokens_kind(const struct tokens *tokens)
{
    return tokens->kind;
}

static const char *tenant_or_own(const struct tokens *tokens, const char *tenant)
{
    return text_or(tenant, text_or(tokens->settings->tenant_id, ""));
}

static struct slot *find_slot(const struct tokens *tokens, const char *tenant, const char *scope)
{
    for (size_t i = 0; i < tokens->count; i++) {
        struct slot *slot = tokens->slots[i];
        if (text_equal_nocase(slot->tenant, tenant) && text_equal(slot->scope, scope))
            return slot;
    }
    return NULL;
}

/* Drops the slot that has been idle for longest. False if all are in use. */
static bool evict_slot(struct tokens *tokens)
{
    struct slot **oldest = NULL;
    for (struct slot **slot = tokens->slots; slot < tokens->slots + tokens->count; slot++)
        if ((*slot)->users == 0 && (!oldest || (*slot)->used_at_ms < (*oldest)->used_at_ms))
            oldest = slot;
    if (!oldest)
        return false;
    arena_free((*oldest)->arena);
    *oldest = tokens->slots[--tokens->count];
    return true;
}

static struct slot *add_slot(struct tokens *tokens, const char *tenant, const char *scope,
                             struct error *err)
{
    if (tokens->count == SLOTS_MAX && !evict_slot(tokens)) {
        error_format(err, ERROR_OVERLOADED, "too many sign-ins are under way");
        err->fault = FAULT_PASSING;
        return NULL;
    }
    struct arena *arena = arena_new();
    struct slot *slot = arena_alloc(arena, sizeof *slot);
    *slot = (struct slot){.arena = arena,
                          .tenant = text_lower(arena, tenant),
                          .scope = text_copy(arena, scope),
                          .token.arena = arena};
    tokens->slots[tokens->count++] = slot;
    return slot;
}

/* A failure for any of this tenant's scopes whose Retry-After has not yet passed, or NULL. */
static const struct error *find_throttling(const struct tokens *tokens, const char *tenant,
                                           int64_t now_ms)
{
    for (size_t i = 0; i < tokens->count; i++) {
        const struct slot *slot = tokens->slots[i];
        if (slot->failure.retry_at_ms > now_ms && text_equal(slot->tenant, tenant))
            return &slot->failure;
    }
    return NULL;
}

static void keep_grant(struct slot *slot, const struct grant *grant, int64_t now_ms)
{
    bool is_same_token = text_equal(grant->token, slot->token.data);
    slot->renewal = renewal_after_grant(grant->expires_at_ms, is_same_token, now_ms);
    slot->failure = (struct error){0};
    slot->token.size = 0;
    buffer_add_text(&slot->token, grant->token);
}

static bool fetch(const struct tokens *tokens, const struct slot *slot, struct arena *arena,
                  struct grant *out, struct error *err)
{
    struct sign_in sign_in = {tokens->settings, tokens->transport, tokens->clock, slot->tenant,
                              slot->scope};
    bool granted = credential_fetch(tokens->kind, &sign_in, arena, out, err);
    LOG(granted ? LOG_DEBUG : LOG_WARN, granted ? "signed in" : "cannot sign in", "credential",
        credential_kind_names[tokens->kind], "tenant_id", slot->tenant, "scope", slot->scope,
        "error", granted ? NULL : err->message);
    return granted;
}

/* Call it with the mutex held. It unlocks during the call. */
static void renew(struct tokens *tokens, struct slot *slot)
{
    struct arena *arena = arena_new();
    struct grant grant = {0};
    struct error failure = {0};
    slot->is_renewing = true;
    slot->attempt_began_ms = monotonic_ms();
    pthread_mutex_unlock(&tokens->mutex);
    bool granted = fetch(tokens, slot, arena, &grant, &failure);
    pthread_mutex_lock(&tokens->mutex);
    int64_t now_ms = clock_now_ms(tokens->clock);
    if (granted) {
        keep_grant(slot, &grant, now_ms);
    } else {
        slot->failure = failure;
        slot->renewal = renewal_after_failure(slot->renewal, now_ms);
    }
    slot->is_renewing = false;
    slot->attempts++;
    pthread_cond_broadcast(&tokens->attempt_ended);
    arena_free(arena);
}

/* How much longer the running attempt counts as usual. */
static int64_t usual_for_ms(const struct slot *slot)
{
    return slot->attempt_began_ms + SIGN_IN_USUAL_MS - monotonic_ms();
}

static bool fail_as_slow(const struct slot *slot, int64_t now_ms, struct error *err)
{
    error_format(err, ERROR_REFRESH_FAILED, "the sign-in to Entra is slow");
    text_store(err->cause, sizeof err->cause, "slow_sign_in");
    return error_pace_behind(err, now_ms - (monotonic_ms() - slot->attempt_began_ms), now_ms);
}

/* False if it gave up. The attempt's own time limit bounds a patient wait. */
static bool await_attempt(struct tokens *tokens, const struct slot *slot, bool is_patient)
{
    for (uint64_t attempts = slot->attempts; slot->attempts == attempts;) {
        int64_t wait_ms = is_patient ? MINUTE_MS : usual_for_ms(slot);
        if (wait_ms <= 0)
            return false;
        condition_wait(&tokens->attempt_ended, &tokens->mutex, wait_ms);
    }
    return true;
}

static bool fail_with(const struct error *failure, struct error *err)
{
    *err = *failure;
    return false;
}

/* True once the slot has a token to give out. `clock` is as for tokens_get_soon, or NULL. */
static bool fill_slot(struct tokens *tokens, struct slot *slot, const struct clock *clock,
                      struct error *err)
{
    int64_t now_ms = clock_now_ms(tokens->clock);
    slot->used_at_ms = now_ms;
    bool is_valid = now_ms < slot->renewal.expires_at_ms;
    if (is_valid && (slot->is_renewing || now_ms < slot->renewal.due_at_ms))
        return true;
    const struct error *pause = find_throttling(tokens, slot->tenant, now_ms);
    if (pause)
        return is_valid || fail_with(pause, err);

    bool has_ended = true;
    slot->users++;
    if (slot->is_renewing)
        has_ended = await_attempt(tokens, slot, !clock);
    else
        renew(tokens, slot);
    slot->users--;
    if (!has_ended)
        return fail_as_slow(slot, clock_now_ms(clock), err);
    is_valid = clock_now_ms(tokens->clock) < slot->renewal.expires_at_ms;
    return is_valid || slot->failure.code == ERROR_NONE || fail_with(&slot->failure, err);
}

const char *tokens_get_soon(struct tokens *tokens, struct arena *arena, const char *tenant,
                            const char *scope, const struct clock *clock, struct error *err)
{
    tenant = tenant_or_own(tokens, tenant);
    pthread_mutex_lock(&tokens->mutex);
    struct slot *slot = find_slot(tokens, tenant, scope);
    if (!slot)
        slot = add_slot(tokens, tenant, scope, err);
    const char *token =
        slot && fill_slot(tokens, slot, clock, err) ? text_copy(arena, slot->token.data) : NULL;
    pthread_mutex_unlock(&tokens->mutex);
    return token;
}

const char *tokens_get(struct tokens *tokens, struct arena *arena, const char *tenant,
                       const char *scope, struct error *err)
{
    return tokens_get_soon(tokens, arena, tenant, scope, NULL, err);
}

bool tokens_are_prompt(struct tokens *tokens, const char *tenant, const char *scope, int64_t now_ms,
                       struct error *err)
{
    pthread_mutex_lock(&tokens->mutex);
    const struct slot *slot = find_slot(tokens, tenant_or_own(tokens, tenant), scope);
    bool is_prompt = !slot || !slot->is_renewing || usual_for_ms(slot) > 0 ||
                     clock_now_ms(tokens->clock) < slot->renewal.expires_at_ms ||
                     fail_as_slow(slot, now_ms, err);
    pthread_mutex_unlock(&tokens->mutex);
    return is_prompt;
}

void tokens_reject(struct tokens *tokens, const char *tenant, const char *scope, const char *token)
{
    pthread_mutex_lock(&tokens->mutex);
    struct slot *slot = find_slot(tokens, tenant_or_own(tokens, tenant), scope);
    if (slot && text_equal(slot->token.data, token))
        slot->renewal = renewal_after_rejection(slot->renewal, clock_now_ms(tokens->clock));
    pthread_mutex_unlock(&tokens->mutex);
}
