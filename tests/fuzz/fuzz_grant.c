/* The answers of a token endpoint. */
#include "driver.h"
#include "lakesync/entra/grant.h"

void fuzz(struct arena *arena, char *input, size_t size)
{
    static const struct issuer issuer = {
        .name = "Entra", .hint = "Check the secret.", .secret = "client-secret-0123456789"};
    struct script script = {arena_copy(arena, input, size)};
    struct transport transport = script_transport(&script);
    struct call call = {.method = "POST", .url = "token"};
    struct grant grant;
    struct error err;
    if (grant_request(&transport, &fixed_clock, &issuer, call, arena, &grant, &err)) {
        assert(reply_is_success(&script.last) && grant.expires_at_ms >= 0);
        assert(!text_is_empty(grant.token) && !text_has_control(grant.token));
    } else {
        assert_presentable(&err);
        assert(!strstr(err.message, issuer.secret));
    }
}
