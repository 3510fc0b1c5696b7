#include "scenario.h"

#include "call_rules.h"
#include "callers.h"
#include "watch_rules.h"

enum { ACTION_COUNT = 22, EVENTS_MAX = 100 * 1000 };

#define FAULTS_END_AT_MS (WORLD_START_MS + 16 * MINUTE_MS)
#define WATCH_ENDS_AT_MS (FAULTS_END_AT_MS + 6 * MINUTE_MS)
#define IDLE_AT_MS (FAULTS_END_AT_MS + LONG_TIMEOUT_MS + 20 * MINUTE_MS)

typedef void action(struct accepted_jobs *jobs, struct lakehouse *lakehouse);

static void write_to(struct world *world, struct lakehouse *lakehouse, size_t t,
                     enum write_kind kind)
{
    static const char *const kinds[] = {"data", "schema", "maintenance", "drop"};
    struct virtual_table *table = &lakehouse->tables[t];
    virtual_table_write(world, table, kind);
    world_note(world, SAW_WRITE, "l%zu.t%zu@%d %s", lakehouse->index, t,
               (int)virtual_table_head(table), kinds[table->log.items[table->log.count - 1].kind]);
}

/* The first table has the most trouble, so that faults meet on it. */
static size_t random_table(struct world *world)
{
    return rng_chance(&world->rng, 300) ? 0 : rng_index(&world->rng, TABLE_COUNT);
}

static void write_table(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    static const enum write_kind kinds[] = {WRITE_DATA, WRITE_DATA, WRITE_SCHEMA,
                                            WRITE_MAINTENANCE};
    struct world *world = jobs->service->world;
    size_t t = random_table(world);
    write_to(world, lakehouse, t, kinds[rng_index(&world->rng, COUNT_OF(kinds))]);
}

static void load_and_sync(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    write_table(jobs, lakehouse);
    callers_submit(jobs, lakehouse);
}

static void burst(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    struct world *world = jobs->service->world;
    for (int64_t left = rng_between(&world->rng, 2, 4); left > 0; left--) {
        load_and_sync(jobs, lakehouse);
        world_sleep(world, rng_between(&world->rng, 0, 150));
    }
}

/* Some tables are created again before the service can have looked. */
static void drop_table(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    struct world *world = jobs->service->world;
    size_t t = random_table(world);
    if (!virtual_table_has_log(&lakehouse->tables[t]))
        return;
    write_to(world, lakehouse, t, WRITE_DROP);
    world_note(world, SAW_DROP, "l%zu.t%zu", lakehouse->index, t);
    for (int64_t left = rng_between(&world->rng, 0, 2); left > 0; left--)
        write_to(world, lakehouse, t, WRITE_DATA);
    callers_submit_by_heads(jobs, lakehouse);
}

/* The second job must not make do with the heads that the first is reading. */
static void write_during_read(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    struct world *world = jobs->service->world;
    callers_submit_by_heads(jobs, lakehouse);
    world_sleep(world, rng_between(&world->rng, 50, 700));
    world_note(world, SAW_WRITE_DURING_READ, "l%zu", lakehouse->index);
    write_table(jobs, lakehouse);
    callers_submit_by_heads(jobs, lakehouse);
}

static void cancel(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    callers_cancel(jobs);
}

static void break_or_mend(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    struct world *world = jobs->service->world;
    struct virtual_table *table = &lakehouse->tables[0];
    table->is_broken = !table->is_broken;
    world_note(world, SAW_BREAKAGE, "l%zu.t0 is %s", lakehouse->index,
               table->is_broken ? "broken" : "mended");
    write_to(world, lakehouse, 0, WRITE_SCHEMA);
    callers_submit(jobs, lakehouse);
}

/* Fabric overlooks the table, or the new engine blocks it. Or that ends. */
static void omit_or_block(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    struct world *world = jobs->service->world;
    size_t t = random_table(world);
    struct virtual_table *table = &lakehouse->tables[t];
    if (table->is_omitted || table->is_blocked)
        table->is_omitted = table->is_blocked = false;
    else if (table->has_new_engine && rng_chance(&world->rng, 600))
        table->is_blocked = true;
    else
        table->is_omitted = true;
    world_note(world, table->is_blocked ? SAW_BLOCK : SAW_OMISSION, "l%zu.t%zu%s", lakehouse->index,
               t, table->is_omitted || table->is_blocked ? "" : " is back");
}

static void load_in_background(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    struct world *world = jobs->service->world;
    size_t t = random_table(world);
    tenant_settle(jobs->service->cloud->tenant, lakehouse);
    if (virtual_table_load_data(&lakehouse->tables[t]))
        world_note(world, SAW_DATA_LOAD, "l%zu.t%zu@%d", lakehouse->index, t,
                   (int)lakehouse->tables[t].served_version);
}

static void take_log_down(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    struct world *world = jobs->service->world;
    size_t t = random_table(world);
    if (!lakehouse->tables[t].is_log_denied && rng_chance(&world->rng, 200)) {
        lakehouse->tables[t].is_log_denied = true;
        lakehouse->tables[t].log_denied_at_ms = world->now_ms;
        world_note(world, SAW_DENIAL, "l%zu.t%zu", lakehouse->index, t);
        return;
    }
    int64_t down_ms = rng_between(&world->rng, SECOND_MS, 90 * SECOND_MS);
    lakehouse->tables[t].log_down_until_ms = world->now_ms + down_ms;
    world_note(world, SAW_LOG_DOWN, "l%zu.t%zu, for %d ms", lakehouse->index, t, (int)down_ms);
}

static void fail_queries(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    lakehouse->failing_queries = rng_between(&jobs->service->world->rng, 1, 5);
    load_and_sync(jobs, lakehouse);
}

static void refresh_from_outside(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    struct tenant *tenant = jobs->service->cloud->tenant;
    if (tenant_is_locked(tenant, lakehouse))
        return;
    const struct refresh_run *run =
        tenant_refresh(tenant, lakehouse, (struct refresh_request){.tables = ALL_TABLES}, NULL);
    world_note(tenant->world, SAW_OUTSIDER, "run %zu on l%zu", run->index, lakehouse->index);
}

static void throttle(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    struct world *world = jobs->service->world;
    struct quota *quotas = jobs->service->cloud->quotas;
    quotas[rng_between(&world->rng, QUOTA_GENERAL, QUOTA_SQL)].blocked_until_ms =
        world->now_ms + rng_between(&world->rng, SECOND_MS, 59 * SECOND_MS);
}

static void run_actions(void *self)
{
    static action *const actions[] = {write_table,
                                      write_table,
                                      write_table,
                                      load_and_sync,
                                      load_and_sync,
                                      burst,
                                      refresh_from_outside,
                                      break_or_mend,
                                      cancel,
                                      throttle,
                                      write_table,
                                      refresh_from_outside,
                                      callers_submit,
                                      callers_submit,
                                      omit_or_block,
                                      load_in_background,
                                      take_log_down,
                                      fail_queries,
                                      drop_table,
                                      write_during_read,
                                      callers_submit_by_heads};
    struct accepted_jobs *jobs = self;
    struct tenant *tenant = jobs->service->cloud->tenant;
    struct rng *rng = &tenant->world->rng;
    int64_t gap_ms = rng_between(rng, SECOND_MS, 40 * SECOND_MS);
    for (int i = 0; i < ACTION_COUNT; i++) {
        action *act = actions[rng_index(rng, COUNT_OF(actions))];
        act(jobs, &tenant->lakehouses.items[rng_index(rng, tenant->lakehouses.count)]);
        world_sleep(tenant->world, rng_between(rng, 0, gap_ms));
    }
}

/* Each kind of trouble is absent from some seeds, so that it cannot always mask the others. */
static int64_t maybe_up_to(struct rng *rng, int64_t per_mille)
{
    return rng_chance(rng, 300) ? 0 : rng_between(rng, 1, per_mille);
}

/* Most tables were synced half an hour ago. The last one may not exist yet. */
static void randomize_lakehouse(struct rng *rng, struct lakehouse *lakehouse, bool has_new_engine)
{
    lakehouse->has_schemas = rng_chance(rng, 500);
    lakehouse->usual_ms = rng_between(rng, 200, 45 * SECOND_MS);
    lakehouse->variation_percent = 50;
    lakehouse->lacks_log_view = !has_new_engine && rng_chance(rng, 300);
    lakehouse->tables[TABLE_COUNT - 1].log.count = rng_chance(rng, 700);
    for (size_t t = 0; t < TABLE_COUNT; t++) {
        struct virtual_table *table = &lakehouse->tables[t];
        table->has_new_engine = has_new_engine;
        table->is_log_denied = rng_chance(rng, 30);
        if (table->log.count > 0 && rng_chance(rng, 800)) {
            table->served_version = 0;
            table->synced_at_ms = WORLD_START_MS - HOUR_MS / 2;
        }
    }
}

static struct tenant *random_tenant(struct world *world)
{
    struct rng *rng = &world->rng;
    size_t workspace_count = 1 + rng_index(rng, 2);
    struct tenant *tenant =
        tenant_new(world, workspace_count, workspace_count + rng_index(rng, 2), TABLE_COUNT);
    tenant->onelake_clock_skew_ms = rng_between(rng, -SECOND_MS, SECOND_MS);
    tenant->false_not_run_per_mille = maybe_up_to(rng, 200);
    tenant->false_success_per_mille = maybe_up_to(rng, 500);
    tenant->not_run_after_failure_per_mille = rng_chance(rng, 800) ? 1000 : 300;
    tenant->not_run_after_data_per_mille = rng_chance(rng, 500) ? 1000 : maybe_up_to(rng, 500);
    EACH(lakehouse, &tenant->lakehouses)
        randomize_lakehouse(rng, lakehouse, rng_chance(rng, 500));
    return tenant;
}

static struct cloud *random_cloud(struct world *world)
{
    struct cloud *cloud = arena_alloc(world->arena, sizeof *cloud);
    cloud->tenant = random_tenant(world);
    cloud->quota_per_minute = rng_chance(&world->rng, 200) ? 15 : 200;
    cloud->faults_per_mille = maybe_up_to(&world->rng, 80);
    return cloud;
}

static struct service *random_service(struct world *world)
{
    struct rng *rng = &world->rng;
    struct service *service = service_new(random_cloud(world));
    service->settings.refresh_api = rng_chance(rng, 250) ? API_LEGACY : API_OFFICIAL;
    service->settings.poll = rng_chance(rng, 400) ? POLL_RETRY_AFTER : POLL_ADAPTIVE;
    service->settings.quota_per_minute = rng_chance(rng, 300) ? 12 : 200;
    service->settings.workspace_concurrency = rng_between(rng, 1, 3);
    service->settings.sql_wait_ms = rng_chance(rng, 700) ? 20 * SECOND_MS : 2 * MINUTE_MS;
    service->workers_max = 1 + rng_index(rng, 4);
    service->losses_per_mille = maybe_up_to(rng, 80);
    service->freezes_per_mille = maybe_up_to(rng, 30);
    return service;
}

struct accepted_jobs *scenario_run(struct world *world)
{
    struct accepted_jobs *jobs = arena_alloc(world->arena, sizeof *jobs);
    struct service *service = jobs->service = random_service(world);
    int64_t crashes_per_mille = maybe_up_to(&world->rng, 15);
    call_rules_watch(jobs);
    job_rules_watch(jobs);
    world_spawn(world, run_actions, jobs);
    if (rng_chance(&world->rng, 200))
        watch_rules_start(service, WATCH_ENDS_AT_MS);
    for (int events = 0; world_advance(world, IDLE_AT_MS); events++) {
        job_rules_check(jobs);
        if (events == EVENTS_MAX)
            world_fail(world, "the service never becomes idle");
        if (world->now_ms >= FAULTS_END_AT_MS)
            service->losses_per_mille = service->freezes_per_mille =
                service->cloud->faults_per_mille = 0;
        else if (!service->is_down && rng_chance(&world->rng, crashes_per_mille))
            service_crash(service, rng_between(&world->rng, 1, 12 * SECOND_MS));
    }
    job_rules_check_idle(jobs);
    return jobs;
}
