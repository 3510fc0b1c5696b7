/* lakesync serve: the HTTP server over the runtime, until a signal comes. */
#include <unistd.h>

#include "lakesync/cli/flags.h"
#include "lakesync/cli/runtime.h"
#include "lakesync/cli/signals.h"
#include "lakesync/store/outboxes.h"

/* Only a service sends alerts, so this is no part of runtime_open. */
static bool open_outboxes(struct store *store, struct destinations destinations, struct error *err)
{
    struct arena *arena = arena_new();
    bool opened = destinations.count == 0 ||
                  store_write(store, arena, LAZY, outboxes_open, &destinations, err);
    arena_free(arena);
    return opened;
}

static enum exit_code serve(struct runtime *runtime, const struct settings *settings,
                            struct callers *callers, int stop_fd)
{
    struct error err;
    if (!open_outboxes(runtime->engine.store, settings->engine.alerts.destinations, &err))
        return command_fail(EXIT_FAILED, &err);
    struct http_settings http = {
        settings->listen, settings->public_url, settings->request_timeout_ms, app_routes,
        callers,          &runtime->app};
    runtime->server = http_server_open(&http, &err);
    if (!runtime->server)
        return command_fail(EXIT_FAILED, &err);
    runtime->engine.watch_rights = (struct watch_rights){callers_may_watch, callers};
    runtime_start(runtime);
    LOG(LOG_INFO, "listening", "address", http_server_address(runtime->server), "version",
        LAKESYNC_VERSION, "credential", credential_kind_names[tokens_kind(runtime->engine.tokens)]);
    http_server_run(runtime->server, stop_fd);
    runtime_stop(runtime);
    http_server_close(runtime->server);
    LOG(LOG_INFO, "stopped");
    return EXIT_DONE;
}

enum exit_code command_serve(struct arena *arena, const struct settings *settings,
                             struct texts *arguments)
{
    (void)arena;
    struct error err;
    struct runtime runtime = {0};
    struct caller_settings wanted = settings->callers;
    wanted.transport = &runtime.engine.transport;
    wanted.clock = &system_clock;
    struct callers *callers =
        flags_check_rest(arguments, 0, &err) ? callers_new(&wanted, &err) : NULL;
    if (!callers)
        return command_fail(EXIT_WRONG_USE, &err);
    int stop_fd = signals_open();
    enum exit_code code = runtime_open(&runtime, settings, settings->database);
    if (code == EXIT_DONE)
        code = serve(&runtime, settings, callers, stop_fd);
    runtime_close(&runtime);
    callers_free(callers);
    close(stop_fd);
    return code;
}
