#include "scenario.h"

#include "callers.h"
#include "conduct.h"

enum { INCIDENT_COUNT = 24, EVENTS_MAX = 100 * 1000 };

#define CALM_AT_MS (WORLD_START_MS + 10 * MINUTE_MS)
#define REST_AT_MS (CALM_AT_MS + PATIENT_TIMEOUT_MS + 20 * MINUTE_MS)

typedef void incident(struct ledger *ledger, struct lakehouse *lakehouse);

static void write_table(struct ledger *ledger, struct lakehouse *lakehouse)
{
    struct world *world = ledger->service->world;
    size_t t = dice_index(&world->dice, TABLE_COUNT);
    int64_t version = ++lakehouse->tables[t].version;
    world_note(world, SAW_WRITE, "l%zu.t%zu@%d", lakehouse->index, t, (int)version);
}

static void load_and_sync(struct ledger *ledger, struct lakehouse *lakehouse)
{
    write_table(ledger, lakehouse);
    callers_submit(ledger, lakehouse);
}

static void burst(struct ledger *ledger, struct lakehouse *lakehouse)
{
    struct world *world = ledger->service->world;
    for (int64_t left = dice_between(&world->dice, 2, 4); left > 0; left--) {
        load_and_sync(ledger, lakehouse);
        world_sleep(world, dice_between(&world->dice, 0, 150));
    }
}

static void cancel(struct ledger *ledger, struct lakehouse *lakehouse)
{
    callers_cancel(ledger);
}

static void break_or_mend(struct ledger *ledger, struct lakehouse *lakehouse)
{
    struct world *world = ledger->service->world;
    struct table *table = &lakehouse->tables[0];
    table->is_broken = !table->is_broken;
    table->version++;
    world_note(world, SAW_BREAKAGE, "l%zu.t0@%d is %s", lakehouse->index, (int)table->version,
               table->is_broken ? "broken" : "mended");
}

static void refresh_from_outside(struct ledger *ledger, struct lakehouse *lakehouse)
{
    struct lake *lake = ledger->service->gateway->lake;
    if (lake_is_locked(lake, lakehouse))
        return;
    const struct run *run =
        lake_refresh(lake, lakehouse, (struct order){.tables = ALL_TABLES}, NULL);
    world_note(lake->world, SAW_OUTSIDER, "run %zu on l%zu", run->index, lakehouse->index);
}

static void throttle(struct ledger *ledger, struct lakehouse *lakehouse)
{
    struct world *world = ledger->service->world;
    struct quota *quotas = ledger->service->gateway->quotas;
    quotas[dice_index(&world->dice, QUOTA_BUCKET_COUNT)].blocked_until_ms =
        world->now_ms + dice_between(&world->dice, SECOND_MS, 59 * SECOND_MS);
}

static void make_trouble(void *self)
{
    static incident *const incidents[] = {
        write_table, write_table,          write_table,   load_and_sync, load_and_sync,
        burst,       refresh_from_outside, break_or_mend, cancel,        throttle,
        write_table, refresh_from_outside, callers_submit};
    struct ledger *ledger = self;
    struct lake *lake = ledger->service->gateway->lake;
    struct dice *dice = &lake->world->dice;
    int64_t gap_ms = dice_between(dice, SECOND_MS, 20 * SECOND_MS);
    for (int i = 0; i < INCIDENT_COUNT; i++) {
        incident *happen = incidents[dice_index(dice, COUNT_OF(incidents))];
        happen(ledger, &lake->lakehouses.items[dice_index(dice, lake->lakehouses.count)]);
        world_sleep(lake->world, dice_between(dice, 0, gap_ms));
    }
}

/* Each kind of trouble is absent from some seeds, so that it cannot always mask the others. */
static int64_t maybe_up_to(struct dice *dice, int64_t per_mille)
{
    return dice_chance(dice, 300) ? 0 : dice_between(dice, 1, per_mille);
}

static struct gateway *invent_fabric(struct world *world)
{
    struct dice *dice = &world->dice;
    size_t workspace_count = 1 + dice_index(dice, 2);
    struct gateway *gateway = arena_alloc(world->arena, sizeof *gateway);
    gateway->lake = lake_new(world, workspace_count, workspace_count + dice_index(dice, 3));
    gateway->quota_per_minute = dice_chance(dice, 200) ? 15 : 200;
    gateway->faults_per_mille = maybe_up_to(dice, 80);
    EACH(lakehouse, &gateway->lake->lakehouses) {
        lakehouse->has_schemas = dice_chance(dice, 500);
        lakehouse->usual_ms = dice_between(dice, 200, 45 * SECOND_MS);
        lakehouse->variation_percent = 50;
        lakehouse->tables[TABLE_COUNT - 1].version = dice_chance(dice, 700);
    }
    return gateway;
}

static struct service *invent_service(struct world *world)
{
    struct dice *dice = &world->dice;
    struct service *service = service_new(invent_fabric(world));
    service->settings.refresh_api = dice_chance(dice, 250) ? API_LEGACY : API_OFFICIAL;
    service->settings.poll = dice_chance(dice, 400) ? POLL_RETRY_AFTER : POLL_ADAPTIVE;
    service->settings.quota_per_minute = dice_chance(dice, 300) ? 12 : 200;
    service->settings.workspace_concurrency = dice_between(dice, 1, 3);
    service->workers_per_kind = 1 + dice_index(dice, 4);
    service->losses_per_mille = maybe_up_to(dice, 50);
    service->freezes_per_mille = maybe_up_to(dice, 30);
    return service;
}

struct ledger *scenario_play(struct world *world)
{
    struct ledger *ledger = arena_alloc(world->arena, sizeof *ledger);
    struct service *service = ledger->service = invent_service(world);
    int64_t crashes_per_mille = maybe_up_to(&world->dice, 15);
    conduct_watch(ledger);
    world_spawn(world, make_trouble, ledger);
    for (int events = 0; world_advance(world, REST_AT_MS); events++) {
        ledger_check(ledger);
        if (events == EVENTS_MAX)
            world_fail(world, "the service never comes to rest");
        if (world->now_ms >= CALM_AT_MS)
            service->losses_per_mille = service->freezes_per_mille =
                service->gateway->faults_per_mille = 0;
        else if (!service->is_down && dice_chance(&world->dice, crashes_per_mille))
            service_crash(service, dice_between(&world->dice, 1, 12 * SECOND_MS));
    }
    ledger_check_rest(ledger);
    return ledger;
}
