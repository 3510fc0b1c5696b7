/* lakesync healthcheck, for an image that has no other HTTP client. */
#include "lakesync/base/client.h"
#include "lakesync/cli/commands.h"
#include "lakesync/cli/flags.h"

/* A service that listens on every address is asked on loopback. */
static const char *local_host(const char *host)
{
    if (text_equal(host, "0.0.0.0") || text_equal_nocase(host, "localhost"))
        return "127.0.0.1";
    return text_equal(host, "[::]") ? "[::1]" : host;
}

static bool ask(struct arena *arena, const struct listen_address *address, struct error *err)
{
    struct call call = {
        .method = "GET",
        .url = text_format(arena, "http://%s:%d/readyz", local_host(address->host), address->port),
        .timeout_ms = 4 * SECOND_MS,
        .no_proxy = true,
    };
    struct client *client = client_new(NULL);
    struct transport transport = client_transport(client);
    struct reply reply;
    bool answered = transport_send(&transport, arena, &call, &reply, err);
    client_free(client);
    if (!answered)
        return FAIL(err, ERROR_STORE_UNAVAILABLE, "no answer on port %d (LAKESYNC_LISTEN): %s",
                    address->port, err->message);
    return reply.status == 200 ||
           FAIL(err, ERROR_STORE_UNAVAILABLE, "not ready: %s answered %d", call.url, reply.status);
}

enum exit_code command_healthcheck(struct arena *arena, const struct settings *settings,
                                   struct texts *arguments)
{
    struct error err;
    if (!flags_check_rest(arguments, 0, &err))
        return command_fail(EXIT_WRONG_USE, &err);
    return ask(arena, &settings->listen, &err) ? EXIT_DONE : command_fail(EXIT_FAILED, &err);
}
