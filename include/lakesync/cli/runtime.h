/* The engine with its real store, transport, clock and threads. */
#pragma once
#include "lakesync/cli/commands.h"
#include "lakesync/handlers/handlers.h"

/* Starts zeroed, and must not move once it is open. */
struct runtime {
    const char *only_caller; /* If set beforehand, a database with another's jobs is refused. */
    struct client *client;
    struct engine engine;
    struct pool *pool;
    struct name_threads *name_threads;
    struct app app;
    struct http_server *server; /* Notified of each job that ends. Set it before runtime_start. */
};

struct store_settings runtime_store_settings(const struct settings *settings, const char *database,
                                             struct tokens *tokens);

/* Prints the reason if it fails. Close it either way. */
MUST_USE enum exit_code runtime_open(struct runtime *runtime, const struct settings *settings,
                                     const char *database);
void runtime_start(struct runtime *runtime);
/* Interrupts upstream calls, and waits for the running steps to save their progress. */
void runtime_stop(struct runtime *runtime);
void runtime_close(struct runtime *runtime);
