#include "lakesync/entra/grant.h"

#include <string.h>

#include "lakesync/base/json.h"
#include "lakesync/base/text.h"

#define SCOPE_SUFFIX "/.default"

bool token_is_well_formed(const char *token)
{
    return text_is_plain(token, "-._~+/=");
}

char *scope_resource(struct arena *arena, const char *scope)
{
    size_t size = strlen(scope);
    size_t suffix_size = strlen(SCOPE_SUFFIX);
    bool has_suffix = size >= suffix_size && text_equal(scope + size - suffix_size, SCOPE_SUFFIX);
    return arena_copy(arena, scope, has_suffix ? size - suffix_size : size);
}

/* A lifetime is preferred to a date, since it holds even if our clock is wrong. */
static int64_t read_expiry(const cJSON *answer, int64_t asked_at_ms)
{
    const int64_t seconds_max = UINT32_MAX;
    int64_t seconds = 0;
    int64_t at_ms = 0;
    if (json_to_integer(json_get(answer, "expires_in"), 0, seconds_max, &seconds))
        return asked_at_ms + seconds * SECOND_MS;
    if (json_to_integer(json_get(answer, "expires_on"), 0, seconds_max, &seconds))
        return seconds * SECOND_MS;
    return time_parse(json_text(answer, "expires_on"), &at_ms) ? at_ms : 0;
}

bool grant_parse(struct arena *arena, const char *text, size_t size, int64_t asked_at_ms,
                 struct grant *out, struct error *err)
{
    const cJSON *answer = json_parse(arena, text, size, err);
    const char *token =
        text_or(json_text(answer, "access_token"), json_text(answer, "accessToken"));
    if (text_is_empty(token))
        return FAIL(err, ERROR_CREDENTIAL_REJECTED, "the answer is not JSON with an access token");
    if (!token_is_well_formed(token))
        return FAIL(err, ERROR_CREDENTIAL_REJECTED,
                    "the token in the answer has characters that no bearer token has");
    *out = (struct grant){.token = token, .expires_at_ms = read_expiry(answer, asked_at_ms)};
    return true;
}

bool grant_request(const struct transport *transport, const struct clock *clock,
                   const struct issuer *issuer, struct call call, struct arena *arena,
                   struct grant *out, struct error *err)
{
    call.timeout_ms = GRANT_TIMEOUT_MS;
    call.reply_size_max = GRANT_ANSWER_SIZE_MAX;
    int64_t asked_at_ms = clock_now_ms(clock);
    struct reply reply;
    if (transport_send(transport, arena, &call, &reply, err)) {
        if (!reply_is_success(&reply))
            return refusal_from_reply(arena, issuer, &reply, clock_now_ms(clock), err);
        if (grant_parse(arena, reply.body, reply.body_size, asked_at_ms, out, err))
            return true;
        err->hint = "Check the URL that tokens come from, and any proxy on the way to it.";
    }
    if (err->fault == FAULT_LASTING)
        err->code = ERROR_CREDENTIAL_REJECTED;
    error_prefix(err, "no token from %s", issuer->name);
    return false;
}
