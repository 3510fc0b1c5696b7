#include "lakesync/cli/commands.h"

#include <string.h>

#include "lakesync/cli/sync_flags.h"
#include "lakesync/cli/terminal.h"

static const struct command commands[] = {
    {"serve", "", "Run the service.", command_serve, .shows_settings = true},
    {"sync", " (ADDRESS... | WORKSPACE LAKEHOUSE)",
     "Sync once, here or through a service. Exit 0 succeeded, 1 failed, 2 wrong use.", command_sync,
     sync_flags_print, .own_flags = sync_own_flags},
    {"check", " (ADDRESS... | WORKSPACE LAKEHOUSE)",
     "Show each table's state and findings, with no refresh. Exit 0 only if all are fresh.",
     command_check, check_flags_print, .own_flags = sync_own_flags},
    {"status", " --server URL", "Show each endpoint's health. Exit 0 only if all are healthy.",
     command_status, command_status_print_flags},
    {"doctor", " [ADDRESS... | WORKSPACE [LAKEHOUSE]]",
     "Check settings, store, tokens and access step by step, changing nothing.", command_doctor,
     command_doctor_print_flags, command_doctor_bad_setting},
    {"healthcheck", "", "Exit 0 if the service on LAKESYNC_LISTEN is ready.", command_healthcheck},
};

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_equal(commands[i].name, name))
            return &commands[i];
    return NULL;
}

static void print_synopsis(FILE *out, const struct command *command)
{
    (void)fprintf(out, "  lakesync %s%s [flags]\n      %s\n", command->name, command->operands,
                  command->help);
}

static void print_flags(const struct command *command)
{
    if (!command->print_flags)
        return;
    (void)printf("\nArguments of %s:\n", command->name);
    command->print_flags(stdout);
}

static void print_settings(struct arena *arena)
{
    (void)fputs("\nSettings, each a variable or a flag. A secret has no flag:\n", stdout);
    settings_print(arena, stdout);
}

static void print_usage(FILE *out)
{
    (void)fputs("Syncs, checks and watches Microsoft Fabric's SQL analytics endpoints.\n\nUsage:\n",
                out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        print_synopsis(out, &commands[i]);
    (void)fputs("  lakesync [COMMAND] --help\n  lakesync --version\n", out);
}

static void print_help(struct arena *arena)
{
    print_usage(stdout);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        print_flags(&commands[i]);
    print_settings(arena);
}

static void print_command_help(struct arena *arena, const struct command *command)
{
    (void)fputs("Usage:\n", stdout);
    print_synopsis(stdout, command);
    print_flags(command);
    if (command->shows_settings)
        print_settings(arena);
    else
        (void)fputs("\nIt also reads the service's settings, which lakesync serve --help lists.\n",
                    stdout);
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
    bool is_help = text_equal(name, "help");
    const struct command *command =
        find_command(is_help && arguments.count > 1 ? arguments.items[1] : name);
    if (is_help || texts_contain(&arguments, "--help") || texts_contain(&arguments, "-h")) {
        if (command)
            print_command_help(arena, command);
        else
            print_help(arena);
        return EXIT_DONE;
    }
    if (text_equal(name, "--version")) {
        (void)puts("lakesync " LAKESYNC_VERSION);
        return EXIT_DONE;
    }
    if (command)
        return run_command(arena, command,
                           (struct texts){arguments.items + 1, arguments.count - 1});
    struct error err;
    error_format(&err, ERROR_INVALID_REQUEST, "unknown command \"%.*s\"", (int)strcspn(name, "="),
                 name);
    return command_fail(EXIT_WRONG_USE, &err);
}
