#include "lakesync/cli/commands.h"

#include <string.h>

#include "lakesync/cli/sync_flags.h"
#include "lakesync/cli/terminal.h"

static const struct command commands[] = {
    {"serve", "", "Run the service.", command_serve},
    {"sync", " WORKSPACE LAKEHOUSE",
     "Sync once, here or through a service. Exit 0 succeeded, 1 failed, 2 wrong use.", command_sync,
     sync_flags_print, .own_flags = sync_own_flags},
    {"doctor", " [WORKSPACE [LAKEHOUSE]]",
     "Check settings, store, tokens and access step by step, changing nothing.", command_doctor,
     command_doctor_print_flags, command_doctor_bad_setting},
    {"healthcheck", "", "Exit 0 if the service on LAKESYNC_LISTEN is ready.", command_healthcheck},
};

static void print_usage(FILE *out)
{
    (void)fputs(
        "Waits until a Fabric SQL analytics endpoint has caught up with its tables.\n\nUsage:\n",
        out);
    for (const struct command *command = commands; command < commands + COUNT_OF(commands);
         command++)
        (void)fprintf(out, "  lakesync %s%s [flags]\n      %s\n", command->name, command->operands,
                      command->help);
    (void)fputs("  lakesync --help | --version\n", out);
}

static void print_help(struct arena *arena)
{
    print_usage(stdout);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (commands[i].print_flags) {
            (void)printf("\nFlags of %s:\n", commands[i].name);
            commands[i].print_flags(stdout);
        }
    }
    (void)fputs("\nSettings, each a variable or a flag. A secret has no flag:\n", stdout);
    settings_print(arena, stdout);
}

bool command_has_own_hint(const struct error *err)
{
    struct error usual;
    error_format(&usual, err->code, "%s", "");
    return err->hint != usual.hint;
}

enum exit_code command_fail(enum exit_code code, const struct error *err)
{
    struct arena *arena = arena_new();
    (void)fprintf(stderr, "lakesync: %s\n", terminal_escape(arena, err->message));
    if (command_has_own_hint(err))
        (void)fprintf(stderr, "%s\n", terminal_escape(arena, err->hint));
    else if (code == EXIT_WRONG_USE)
        (void)fputs("See lakesync --help.\n", stderr);
    arena_free(arena);
    return code;
}

static enum exit_code run_command(struct arena *arena, const struct command *command,
                                  struct texts arguments)
{
    struct settings settings;
    struct error err;
    if (!settings_load(arena, &arguments, command->own_flags, &settings, &err))
        return command->on_bad_setting ? command->on_bad_setting(arena, &err)
                                       : command_fail(EXIT_WRONG_USE, &err);
    log_configure(settings.log_level, settings.log_format);
    return command->run(arena, &settings, &arguments);
}

enum exit_code commands_run(struct arena *arena, struct texts arguments)
{
    if (arguments.count == 0) {
        print_usage(stderr);
        return EXIT_WRONG_USE;
    }
    const char *name = arguments.items[0];
    if (text_equal(name, "help") || texts_contain(&arguments, "--help") ||
        texts_contain(&arguments, "-h")) {
        print_help(arena);
        return EXIT_DONE;
    }
    if (text_equal(name, "--version")) {
        (void)puts("lakesync " LAKESYNC_VERSION);
        return EXIT_DONE;
    }
    struct texts rest = {arguments.items + 1, arguments.count - 1};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_equal(commands[i].name, name))
            return run_command(arena, &commands[i], rest);
    struct error err;
    error_format(&err, ERROR_INVALID_REQUEST, "unknown command \"%.*s\"", (int)strcspn(name, "="),
                 name);
    return command_fail(EXIT_WRONG_USE, &err);
}
