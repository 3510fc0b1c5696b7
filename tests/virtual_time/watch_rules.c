#include "watch_rules.h"

#include "coverage.h"
#include "lakesync/base/json.h"
#include "lakesync/store/endpoints.h"
#include "lakesync/store/watches.h"

#define CHECK_EVERY_MS (15 * SECOND_MS)
/* For the steps that have to notice, which may be frozen or crash. */
#define NOTICE_MS (3 * MINUTE_MS)

struct watch_rules {
    struct service *service;
    struct world *world;
    const struct tenant *tenant;
    int64_t until_ms;
    struct lakehouse *lakehouse; /* The watch covers it, or with "*" its workspace. */
    unsigned tables;
    int64_t every_ms;
    int64_t max_lag_ms;
};

static const char *random_watch(struct watch_rules *self)
{
    struct arena *arena = self->world->arena;
    struct rng *rng = &self->world->rng;
    size_t t = rng_index(rng, TABLE_COUNT);
    self->lakehouse =
        &self->tenant->lakehouses.items[rng_index(rng, self->tenant->lakehouses.count)];
    self->tables = ALL_TABLES;
    self->every_ms = rng_between(rng, 30, 120) * SECOND_MS;
    self->max_lag_ms = rng_between(rng, 10, 240) * SECOND_MS;
    cJSON *body = json_object(arena);
    bool covers_workspace = rng_chance(rng, 250);
    json_add_text(body, "workspace", text_format(arena, "w%zu", self->lakehouse->workspace));
    json_add_text(body, "lakehouse",
                  covers_workspace ? "*" : text_format(arena, "l%zu", self->lakehouse->index));
    if (!covers_workspace && rng_chance(rng, 400)) {
        bool is_named = rng_chance(rng, 500);
        json_add_text(body, is_named ? "tables" : "ignore_tables", text_format(arena, "t%zu", t));
        self->tables = is_named ? 1U << t : ALL_TABLES & ~(1U << t);
    }
    json_add_text(body, "verify", rng_chance(rng, 250) ? "sql" : "onelake");
    json_add_integer(body, "every_seconds", self->every_ms / SECOND_MS);
    json_add_integer(body, "quiet_seconds", rng_between(rng, 1, 60));
    json_add_integer(body, "max_delay_seconds", rng_between(rng, 60, 200));
    json_add_integer(body, "max_lag_seconds", self->max_lag_ms / SECOND_MS);
    return json_print(arena, body);
}

/* One table of one of the watch's endpoints. */
struct watched_table {
    const struct watch_rules *rules;
    const struct watched *row;
    enum health_state health;
    struct lakehouse *lakehouse;
    size_t index;
};

static void require(const struct watched_table *self, bool holds, const char *otherwise)
{
    if (!holds)
        world_fail(self->rules->world, "l%zu is %s, and t%zu %s", self->lakehouse->index,
                   health_names[self->health], self->index, otherwise);
}

static bool may_be_unnoticed(const struct watched_table *self, int64_t since_ms)
{
    const struct watch_rules *rules = self->rules;
    return rules->world->now_ms - max_i64(since_ms, self->row->since_ms) <=
           rules->max_lag_ms + 2 * rules->every_ms + NOTICE_MS;
}

static void check_lag(const struct watched_table *self, const struct virtual_table *table,
                      int64_t version)
{
    const struct watched *row = self->row;
    int64_t at_ms = table->log.items[version].at_ms;
    if (at_ms >= row->looked_at_ms || self->health == HEALTH_FAILING)
        return;
    world_note(self->rules->world, SAW_LAG, "l%zu.t%zu", self->lakehouse->index, self->index);
    require(self, row->behind_since_ms != 0, "has a change that the last look overlooked");
    /* Nothing tells when a table was dropped. */
    require(self,
            !virtual_table_exists(table, version) ||
                row->behind_since_ms <= max_i64(at_ms, row->since_ms) + PLAINLY_LATER_MS,
            "has been behind for longer than the watch shows");
}

static void check_table(const struct watched_table *self)
{
    const struct virtual_table *table = &self->lakehouse->tables[self->index];
    int64_t version = coverage_first_gap(self->rules->tenant, self->lakehouse, self->index);
    bool is_healthy = self->health == HEALTH_HEALTHY;
    if (table->is_log_denied && virtual_table_has_log(table)) {
        int64_t created = virtual_table_head(table) -
                          virtual_table_delta_version(table, virtual_table_head(table));
        require(self,
                !is_healthy || may_be_unnoticed(self, max_i64(table->log_denied_at_ms,
                                                              table->log.items[created].at_ms)),
                "cannot be read");
        return;
    }
    if (version == VERSION_NEVER)
        return;
    check_lag(self, table, version);
    require(self, !is_healthy || may_be_unnoticed(self, table->log.items[version].at_ms),
            "has long been behind");
    bool can_sync = !table->is_broken && !table->is_omitted && !table->is_blocked &&
                    !virtual_table_is_behind(table, table->skipped_version);
    if (self->rules->world->now_ms >= self->rules->until_ms)
        require(self, !can_sync || self->health == HEALTH_FAILING, "was never synced by the watch");
}

static void check_endpoints(struct tx *tx, void *context)
{
    const struct watch_rules *self = context;
    struct watched_list rows = watched_of_watch(tx, WATCH_NAME);
    bool has_lakehouse = false;
    EACH(row, &rows) {
        struct lakehouse *lakehouse =
            &self->tenant->lakehouses.items[tenant_find_id(row->ref.item_id, ID_LAKEHOUSE)];
        struct health health = endpoint_load(tx, endpoint_key(tx->arena, NULL, &row->ref)).health;
        has_lakehouse = has_lakehouse || lakehouse == self->lakehouse;
        world_note(self->world, (enum counter)(SAW_HEALTHY + health.state), "l%zu",
                   lakehouse->index);
        for (size_t t = 0; t < TABLE_COUNT; t++)
            if (self->tables >> t & 1)
                check_table(&(struct watched_table){self, row, health.state, lakehouse, t});
    }
    if (!has_lakehouse && self->world->now_ms >= self->until_ms)
        world_fail(self->world, "the watch never found l%zu", self->lakehouse->index);
}

static void run_watch(void *context)
{
    struct watch_rules *self = context;
    struct world *world = self->world;
    do
        world_sleep(world, rng_between(&world->rng, 0, MINUTE_MS));
    while (self->service->is_down);
    const char *body = random_watch(self);
    service_set_watch(self->service, body);
    world_note(world, SAW_WATCH, "%s", body);
    while (world->now_ms < self->until_ms) {
        world_sleep(world, CHECK_EVERY_MS);
        struct arena *arena = arena_new();
        service_transact(self->service, arena, check_endpoints, self);
        arena_free(arena);
    }
    service_delete_watch(self->service);
}

void watch_rules_start(struct service *service, int64_t until_ms)
{
    struct watch_rules *self = arena_alloc(service->world->arena, sizeof *self);
    *self = (struct watch_rules){service, service->world, service->cloud->tenant, until_ms};
    world_spawn(service->world, run_watch, self);
}
