/* The commands of the lakesync program. Each has the files that start with its name, such as sync.c
 * and sync_flags.c. The other files of this folder serve several. */
#pragma once
#include "lakesync/cli/settings.h"

enum exit_code { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_WRONG_USE = 2 };

struct command {
    const char *name;
    const char *operands;
    const char *help;
    /* `arguments` is what the settings' flags have left. */
    enum exit_code (*run)(struct arena *arena, const struct settings *settings,
                          struct texts *arguments);
    void (*print_flags)(FILE *out); /* NULL if it has none of its own. */
    /* Runs instead when a setting is wrong. NULL to print just that. */
    enum exit_code (*on_bad_setting)(struct arena *arena, const struct error *err);
    const char *const *own_flags; /* Flags of settings that mean something else here, or NULL. */
    bool shows_settings;          /* Its own help lists them all. */
};

/* `arguments` leaves out the program's name. */
enum exit_code commands_run(struct arena *arena, struct texts arguments);

/* Prints why the command cannot go on, and gives back `code`. */
enum exit_code command_fail(enum exit_code code, const struct error *err);
/* False for the default hint of the error's code, which is written for an HTTP caller. */
bool command_has_own_hint(const struct error *err);

enum exit_code command_serve(struct arena *arena, const struct settings *settings,
                             struct texts *arguments);
enum exit_code command_check(struct arena *arena, const struct settings *settings,
                             struct texts *arguments);
enum exit_code command_sync(struct arena *arena, const struct settings *settings,
                            struct texts *arguments);
enum exit_code command_status(struct arena *arena, const struct settings *settings,
                              struct texts *arguments);
void command_status_print_flags(FILE *out);
enum exit_code command_doctor(struct arena *arena, const struct settings *settings,
                              struct texts *arguments);
void command_doctor_print_flags(FILE *out);
enum exit_code command_doctor_bad_setting(struct arena *arena, const struct error *err);
enum exit_code command_healthcheck(struct arena *arena, const struct settings *settings,
                                   struct texts *arguments);
