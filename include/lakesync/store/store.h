/* The database. Safe for any number of threads.
 *
 * All work is a function that runs inside a transaction. Writes run one at a time, so such a
 * function sees no other's half-done work and needs no locks of its own. */
#pragma once
#include "lakesync/base/threads.h"
#include "lakesync/base/time.h"
#include "lakesync/jobs/job.h"

struct store;
struct connection;
struct damage;

/* A job that a transaction ended. */
struct ending {
    const char *job_id;
    const char *caller;
    enum status status;
    int64_t duration_ms;
    struct problem error;
    const char *request_id; /* Fabric's, of the last refresh, if there was one. */
};

struct endings {
    LIST_OF(struct ending);
};

enum look_ahead { AHEAD_NONE, AHEAD_ALL, AHEAD_KEYED };

struct damage_list {
    LIST_OF(struct damage);
};

/* After a statement fails, later ones do nothing and find nothing, and all is rolled back. */
struct tx {
    struct arena *arena;
    int64_t now_ms;

    /* The store's own. */
    struct connection *connection;
    struct arena *caller_arena; /* `arena` may be a short-lived one for a while. */
    struct error *err;
    enum look_ahead look_ahead;
    bool failed;
    struct damage_list damage;
    bool made_work;
    struct endings endings;
    struct texts news;
};

typedef void tx_function(struct tx *tx, void *context);

/* Lets independent queries share a round trip. `reads` runs with queries that find nothing and
 * writes that do nothing. Its queries travel with the next one, and their rows are kept until they
 * are asked for, or a write may have changed them. So it changes no outcome. SQLite skips it. */
void tx_read_ahead(struct tx *tx, tx_function *reads, void *context);
/* Around a MUST_USE call in such a function. */
#define UNREAD(call) (void)!(call)

/* What is taken from `tx->arena` between these two is released by the second. */
MUST_USE struct arena *tx_begin_scratch(struct tx *tx);
void tx_end_scratch(struct tx *tx, struct arena *outer);

/* Hears of changes once they are committed, on any thread. */
struct store_listener {
    void (*on_work)(void *self);
    void (*on_ending)(void *self, const struct ending *ending);
    /* A job has ended, perhaps on another replica. It can be told more than once. */
    void (*on_news)(void *self, const char *job_id);
    void *self;
};

#define STORE_IN_MEMORY ":memory:"

/* What it points to must outlive the store. */
struct store_settings {
    const char *location; /* A file, STORE_IN_MEMORY, or a postgresql:// URL. */
    const struct clock *clock;

    /* If set, it gives the password for each new connection to PostgreSQL. */
    const char *(*get_token)(void *source, struct arena *arena, struct error *err);
    void *token_source;
    const char *ca_file; /* The roots by which a server that gets a token is checked. */

    const struct clock *monotonic; /* Shows when `clock` steps. NULL if it never does. */
};

bool store_is_server(const char *location);

/* Opens and migrates the database. NULL on failure. */
MUST_USE struct store *store_open(struct store_settings settings, struct error *err);
void store_close(struct store *store);

/* Says in a phrase what store_open would find. It changes nothing, and works beside a service. */
MUST_USE bool store_inspect(struct store_settings settings, struct arena *arena,
                            const char **out_state, struct error *err);

/* Whether it holds a job of anyone but `caller`. Like store_inspect, it changes nothing. */
MUST_USE bool store_find_other_callers(struct store_settings settings, const char *caller,
                                       bool *out_found, struct error *err);

/* Call it before other threads use the store. */
void store_listen(struct store *store, struct store_listener listener);

/* Whether it is a server: reads then wait on the network, and other replicas may use it too. */
bool store_is_shared(const struct store *store);

/* The clock that all times in the store are by. It follows ours, or with a shared store the
 * server's, and never goes back (steady_clock.h). */
const struct clock *store_clock(const struct store *store);

/* Both survive the death of the process. Only a durable write is sure to survive a power cut, and
 * with it every write before it. What a caller was told must be durable. */
enum durability { LAZY, DURABLE };

/* These wait for the outcome, and fail with ERROR_STORE_UNAVAILABLE. Writes that arrive together
 * share one commit, and may run on each other's threads. Once a newer release has migrated the
 * database, every write fails. */
MUST_USE bool store_write(struct store *store, struct arena *arena, enum durability durability,
                          tx_function *function, void *context, struct error *err);
MUST_USE bool store_read(struct store *store, struct arena *arena, tx_function *function,
                         void *context, struct error *err);

/* A write that starts with tx_read_ahead of `reads`, which can then travel with BEGIN. */
MUST_USE bool store_write_ahead(struct store *store, struct arena *arena,
                                enum durability durability, tx_function *reads,
                                tx_function *function, void *context, struct error *err);

/* A durable write that holds no thread. Its arguments are the store's until it calls `then`, on any
 * thread. The caller must limit how many are under way. */
void store_submit(struct store *store, struct arena *arena, tx_function *reads,
                  tx_function *function, void *context, bool *out_stored, struct error *err,
                  struct continuation then);
