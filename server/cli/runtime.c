#include "lakesync/cli/runtime.h"

#include <inttypes.h>

#include "lakesync/base/client.h"
#include "lakesync/sql/catalog_cache.h"
#include "lakesync/worker/item_cache.h"
#include "lakesync/worker/name_threads.h"
#include "lakesync/worker/occupancy.h"
#include "lakesync/worker/pool.h"
#include "lakesync/worker/read_cache.h"

static void on_work(void *self)
{
    const struct runtime *runtime = self;
    pool_wake(runtime->pool);
}

static void on_news(void *self, const char *job_id)
{
    const struct runtime *runtime = self;
    if (runtime->server)
        http_server_notify(runtime->server, job_id);
}

static void on_ending(void *self, const struct ending *ending)
{
    struct metrics *metrics = ((const struct runtime *)self)->engine.metrics;
    metrics_count(metrics, METRIC_JOBS_ENDED, status_names[ending->status], NULL);
    metrics_observe(metrics, METRIC_JOB_DURATION, seconds_of(ending->duration_ms));
    if (ending->status == STATUS_FAILED)
        metrics_count(metrics, METRIC_JOB_FAILURES, ending->error.code, NULL);
    char duration_ms[24];
    (void)snprintf(duration_ms, sizeof duration_ms, "%" PRId64, ending->duration_ms);
    LOG(ending->status == STATUS_FAILED ? LOG_WARN : LOG_INFO, "job ended", "job_id",
        ending->job_id, "status", status_names[ending->status], "caller", ending->caller,
        "duration_ms", duration_ms, "request_id", ending->request_id, "code", ending->error.code,
        "error", ending->error.message);
    on_news(self, ending->job_id);
}

static const char *database_token(void *tokens, struct arena *arena, struct error *err)
{
    return tokens_get(tokens, arena, NULL, "https://ossrdbms-aad.database.windows.net/.default",
                      err);
}

struct store_settings runtime_store_settings(const struct settings *settings, const char *database,
                                             struct tokens *tokens)
{
    return (struct store_settings){
        .location = database,
        .clock = &system_clock,
        .monotonic = &boot_clock,
        .get_token = settings->database_auth == DATABASE_AUTH_ENTRA ? database_token : NULL,
        .token_source = tokens,
        .ca_file = text_or(settings->ca_file, "/etc/ssl/certs/ca-certificates.crt"),
    };
}

/* A command that opened a service's database would migrate it, take over its jobs and callbacks,
 * and delete its old jobs, all with the command's own settings. */
static bool check_not_a_services(struct store_settings store, const char *only_caller,
                                 struct error *err)
{
    bool has_others = false;
    if (!only_caller || text_equal(store.location, STORE_IN_MEMORY))
        return true;
    if (!store_find_other_callers(store, only_caller, &has_others, err))
        return false;
    if (has_others) {
        error_format(err, ERROR_STORE_UNAVAILABLE, "it holds the jobs of a service");
        err->hint = "Call that service with --server, or give this command a database of its own.";
    }
    return !has_others;
}

static bool open_store(struct engine *engine, struct store_settings store, const char *only_caller,
                       struct error *err)
{
    engine->store = check_not_a_services(store, only_caller, err) ? store_open(store, err) : NULL;
    struct arena *arena = arena_new();
    bool opened =
        engine->store && (store_is_shared(engine->store) ||
                          store_write(engine->store, arena, LAZY, tasks_reclaim, NULL, err));
    arena_free(arena);
    if (!opened)
        error_prefix(err, "%s", only_caller ? "--database" : "LAKESYNC_DATABASE");
    return opened;
}

enum exit_code runtime_open(struct runtime *runtime, const struct settings *settings,
                            const char *database)
{
    struct engine *engine = &runtime->engine;
    struct error err;
    runtime->client = client_new(settings->ca_file);
    *engine = (struct engine){
        .settings = &settings->engine,
        .transport = client_transport(runtime->client),
        .entropy = &system_entropy,
        .item_cache = item_cache_new(),
        .catalog_cache = catalog_cache_new(),
        .read_cache = read_cache_new(),
        .metrics = metrics_new(),
        .occupancy = occupancy_new(),
    };
    engine->tokens = tokens_new(&settings->credential, &engine->transport, &system_clock, &err);
    if (!engine->tokens)
        return command_fail(EXIT_WRONG_USE, &err);
    if (!open_store(engine, runtime_store_settings(settings, database, engine->tokens),
                    runtime->only_caller, &err))
        return command_fail(EXIT_FAILED, &err);
    runtime->pool = pool_new(engine, (size_t)settings->workers);
    store_listen(engine->store, (struct store_listener){on_work, on_ending, on_news, runtime});
    runtime->app = (struct app){
        .store = engine->store,
        .metrics = engine->metrics,
        .entropy = engine->entropy,
        .own_tenant = settings->credential.tenant_id,
        .other_tenants = settings->tenants,
        .callbacks = &settings->engine.callbacks,
        .can_recreate = settings->engine.refresh_api == API_OFFICIAL,
        .default_verify = settings->default_verify,
        .has_metrics_by_endpoint = settings->has_metrics_by_endpoint,
    };
    return EXIT_DONE;
}

void runtime_start(struct runtime *runtime)
{
    runtime->name_threads = name_threads_new(&runtime->engine);
    pool_start(runtime->pool);
}

void runtime_stop(struct runtime *runtime)
{
    if (!runtime->pool)
        return;
    client_interrupt(runtime->client);
    pool_stop(runtime->pool);
}

void runtime_close(struct runtime *runtime)
{
    pool_free(runtime->pool);
    name_threads_free(runtime->name_threads);
    store_close(runtime->engine.store);
    tokens_free(runtime->engine.tokens);
    item_cache_free(runtime->engine.item_cache);
    occupancy_free(runtime->engine.occupancy);
    catalog_cache_free(runtime->engine.catalog_cache);
    read_cache_free(runtime->engine.read_cache);
    metrics_free(runtime->engine.metrics);
    client_free(runtime->client);
}
