/* A day of loads on a large lakehouse: a watch against a refresh every 15 minutes. Prints Markdown,
 * and fails if a target is missed. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "baselines.h"
#include "lakesync/base/log.h"
#include "virtual_time/service.h"

enum { TABLES = 1000, LOADED_TABLES = 20, DEFAULT_ONELAKE_CONCURRENCY = 16 };

#define REFRESH_MS (30 * SECOND_MS)
#define BASELINE_EVERY_MS (15 * MINUTE_MS)
#define LOADS_END_AT_MS (WORLD_START_MS + DAY_MS)
#define END_AT_MS (LOADS_END_AT_MS + 20 * MINUTE_MS) /* So that the last loads arrive. */

/* Microsoft's rates for OneLake's hot tier. */
static const double cu_seconds[ROUTE_COUNT] = {
    [ROUTE_LISTING] = 0.1626, [ROUTE_FILE] = 0.0104, [ROUTE_FILE_PROPERTIES] = 0.0104};

struct day {
    struct world *world;
    struct cloud cloud;
    struct lakehouse *lakehouse;
    struct rng loads; /* Of their own, so that both clients meet the same ones. */
    double cu_seconds;
    int64_t queries;
};

struct figures {
    int64_t loads;
    double mean_lag_s;
    double worst_lag_s;
    size_t refreshes;
    int64_t idle_refreshes; /* After the first. */
    int64_t queries;
    double cu;
};

/* Each table keeps its own time, with 45 to 75 minutes between two loads. */
static void load_tables(void *self)
{
    struct day *day = self;
    int64_t due_at_ms[LOADED_TABLES];
    for (size_t t = 0; t < LOADED_TABLES; t++)
        due_at_ms[t] = WORLD_START_MS + rng_between(&day->loads, 0, HOUR_MS);
    for (;;) {
        size_t next = 0;
        for (size_t t = 1; t < LOADED_TABLES; t++)
            next = due_at_ms[t] < due_at_ms[next] ? t : next;
        if (due_at_ms[next] >= LOADS_END_AT_MS)
            return;
        world_sleep_until(day->world, due_at_ms[next]);
        virtual_table_write(day->world, &day->lakehouse->tables[next], WRITE_DATA);
        due_at_ms[next] += rng_between(&day->loads, 45 * MINUTE_MS, 75 * MINUTE_MS);
    }
}

static void refresh_on_schedule(void *self)
{
    struct day *day = self;
    for (int64_t at_ms = WORLD_START_MS; at_ms < END_AT_MS; at_ms += BASELINE_EVERY_MS) {
        world_sleep_until(day->world, at_ms);
        if (!baseline_sync((struct baseline){.obeys_retry_after = true}, &day->cloud,
                           day->lakehouse))
            world_fail(day->world, "the baseline's refresh failed");
    }
}

static void bill(void *self, const struct worker *worker, const struct exchange *exchange)
{
    struct day *day = self;
    day->cu_seconds += cu_seconds[exchange->route];
    day->queries += exchange->route == ROUTE_SQL;
}

static void start_baseline(struct day *day)
{
    world_spawn(day->world, refresh_on_schedule, day);
}

static void start_watch(struct day *day)
{
    struct service *service = service_new(&day->cloud);
    service->settings.onelake_concurrency = DEFAULT_ONELAKE_CONCURRENCY;
    service->call_observer = (struct call_observer){bill, .self = day};
    service_set_watch(service, "{\"workspace\":\"w0\",\"lakehouse\":\"l0\"}");
}

/* From the commit until the endpoint serves it. */
static double lag_s(const struct day *day, size_t t, int64_t version)
{
    EACH(run, &day->cloud.tenant->runs)
        if ((*run)->rows[t].result == RESULT_SUCCESS && (*run)->rows[t].version >= version)
            return (double)((*run)->ends_at_ms -
                            day->lakehouse->tables[t].log.items[version].at_ms) /
                   SECOND_MS;
    world_fail(day->world, "version %d of t%zu never arrived", (int)version, t);
}

static bool is_idle(const struct refresh_run *run)
{
    for (size_t t = 0; t < TABLES; t++)
        if (run->rows[t].result == RESULT_SUCCESS)
            return false;
    return true;
}

static struct figures measure(const struct day *day)
{
    const struct tenant *tenant = day->cloud.tenant;
    struct figures figures = {.refreshes = tenant->runs.count,
                              .queries = day->queries,
                              .cu = day->cu_seconds * SECOND_MS / (END_AT_MS - WORLD_START_MS)};
    double sum_s = 0;
    for (size_t t = 0; t < LOADED_TABLES; t++) {
        for (int64_t version = 1; version <= virtual_table_head(&day->lakehouse->tables[t]);
             version++) {
            double lag = lag_s(day, t, version);
            figures.worst_lag_s = lag > figures.worst_lag_s ? lag : figures.worst_lag_s;
            figures.loads++;
            sum_s += lag;
        }
    }
    figures.mean_lag_s = sum_s / (double)figures.loads;
    EACH(run, &tenant->runs)
        figures.idle_refreshes += (*run)->index > 0 && is_idle(*run);
    return figures;
}

static struct figures run_day(const char *client, void (*start)(struct day *))
{
    struct arena *arena = arena_new();
    struct world *world = world_new(arena, 1);
    struct tenant *tenant = tenant_new(world, 1, 1, TABLES);
    struct day day = {world, {tenant, .quota_per_minute = 200}, tenant->lakehouses.items, {1}};
    day.lakehouse->usual_ms = REFRESH_MS;
    for (size_t t = 0; t < TABLES; t++) {
        day.lakehouse->tables[t].served_version = 0;
        day.lakehouse->tables[t].synced_at_ms = WORLD_START_MS - HOUR_MS / 2;
    }
    world_spawn(world, load_tables, &day);
    start(&day);
    while (world_advance(world, END_AT_MS))
        continue;
    struct figures figures = measure(&day);
    printf("| %s | %" PRId64 " | %.0f s | %.0f s | %zu | %" PRId64 " | %.3f CU |\n", client,
           figures.loads, figures.mean_lag_s, figures.worst_lag_s, figures.refreshes,
           figures.idle_refreshes, figures.cu);
    arena_free(arena);
    return figures;
}

int main(void)
{
    log_configure(LOG_ERROR, LOG_TEXT);
    puts("| Client | Loads | Mean lag | Worst lag | Refreshes | Without a change | OneLake |");
    puts("| --- | --: | --: | --: | --: | --: | --: |");
    struct figures baseline = run_day("refresh every 15 minutes", start_baseline);
    struct figures ours = run_day("lakesync, watching", start_watch);
    bool is_met = ours.mean_lag_s * 4 <= baseline.mean_lag_s && ours.idle_refreshes == 0 &&
                  ours.queries == 0 && ours.cu <= 0.4;
    printf("\nTarget: a quarter of the baseline's mean lag, no refresh without a change after the "
           "first, no SQL, and at most 0.4 CU. %s\n",
           is_met ? "Met." : "MISSED.");
    return is_met ? EXIT_SUCCESS : EXIT_FAILURE;
}
