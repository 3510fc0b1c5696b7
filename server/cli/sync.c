/* lakesync sync and lakesync check: one job, run in this process or on a server, and its result. */
#include <unistd.h>

#include "lakesync/base/client.h"
#include "lakesync/cli/remote.h"
#include "lakesync/cli/runtime.h"
#include "lakesync/cli/signals.h"
#include "lakesync/cli/sync_follow.h"
#include "lakesync/cli/sync_local.h"
#include "lakesync/cli/sync_report.h"
#include "lakesync/cli/terminal.h"

static enum exit_code sync_once(struct arena *arena, struct follower *follower,
                                const struct sync_options *options)
{
    struct sync_answer job;
    struct error err;
    if (!sync_follow(follower, arena, options, &job, &err))
        return command_fail(err.code == ERROR_INVALID_REQUEST ? EXIT_WRONG_USE : EXIT_FAILED, &err);
    const char *text = options->as_json ? terminal_json_line(arena, job.document)
                                        : sync_report_result(arena, job.document,
                                                             terminal_has_color(STDOUT_FILENO),
                                                             options->shows_all);
    if (!terminal_print_result(text))
        return EXIT_FAILED;
    return job.status == STATUS_SUCCEEDED && !follower->was_interrupted ? EXIT_DONE : EXIT_FAILED;
}

static enum exit_code sync_in_process(struct arena *arena, const struct settings *settings,
                                      struct follower *follower, const struct sync_options *options)
{
    struct runtime runtime = {.only_caller = SYNC_LOCAL_CALLER};
    const char *database = text_or(options->database, STORE_IN_MEMORY);
    struct settings own = *settings;
    own.engine.has_no_history = text_equal(database, STORE_IN_MEMORY);
    enum exit_code code = runtime_open(&runtime, &own, database);
    if (code == EXIT_DONE) {
        runtime_start(&runtime);
        follower->transport = sync_local_transport(&runtime.app);
        follower->base_url = "";
        code = sync_once(arena, follower, options);
        runtime_stop(&runtime);
    }
    runtime_close(&runtime);
    return code;
}

static enum exit_code sync_on_server(struct arena *arena, const struct settings *settings,
                                     struct follower *follower, const struct sync_options *options)
{
    struct error err;
    follower->api_key = settings->callers.api_key;
    follower->base_url = remote_base_url(arena, options->server, follower->api_key, &err);
    if (!follower->base_url)
        return command_fail(EXIT_WRONG_USE, &err);
    if (options->database)
        (void)fputs("lakesync: --database is not used, as the server has its own\n", stderr);
    struct client *client = client_new(settings->ca_file);
    follower->transport = client_transport(client);
    enum exit_code code = sync_once(arena, follower, options);
    client_free(client);
    return code;
}

static enum exit_code run(struct arena *arena, const struct settings *settings,
                          struct texts *arguments, enum request_kind kind)
{
    struct sync_options options = {request_kind_names[kind]};
    struct error err;
    if (!sync_flags_read(arena, arguments, &options, &err))
        return command_fail(EXIT_WRONG_USE, &err);
    /* The log would only repeat the report, and would break into a live line. */
    bool shows_log = settings->log_level == LOG_DEBUG;
    if (!shows_log && settings->log_level < LOG_ERROR)
        log_configure(LOG_ERROR, settings->log_format);
    struct follower follower = {
        .stop_fd = signals_open(),
        .progress.is_live = !shows_log && terminal_is_live(STDERR_FILENO),
    };
    enum exit_code code = options.server ? sync_on_server(arena, settings, &follower, &options)
                                         : sync_in_process(arena, settings, &follower, &options);
    close(follower.stop_fd);
    return code;
}

enum exit_code command_sync(struct arena *arena, const struct settings *settings,
                            struct texts *arguments)
{
    return run(arena, settings, arguments, REQUEST_SYNC);
}

enum exit_code command_check(struct arena *arena, const struct settings *settings,
                             struct texts *arguments)
{
    return run(arena, settings, arguments, REQUEST_CHECK);
}
