#include "lake.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lakesync/base/text.h"

#define ID_PREFIX "%08d-0000-4000-8000-"

struct lake *lake_new(struct world *world, size_t workspace_count, size_t lakehouse_count)
{
    struct lake *lake = arena_alloc(world->arena, sizeof *lake);
    *lake = (struct lake){world, workspace_count};
    for (size_t i = 0; i < lakehouse_count; i++) {
        struct lakehouse lakehouse = {
            .index = i, .workspace = i % workspace_count, .durations = {dice_next(&world->dice)}};
        for (size_t t = 0; t < TABLE_COUNT; t++)
            lakehouse.tables[t].version = 1;
        LIST_ADD(world->arena, &lake->lakehouses, lakehouse);
    }
    return lake;
}

void lake_settle(const struct lake *lake, struct lakehouse *lakehouse)
{
    const struct run *run = lakehouse->running;
    if (!run || run->ends_at_ms > lake->world->now_ms)
        return;
    lakehouse->running = NULL;
    for (size_t t = 0; t < TABLE_COUNT; t++) {
        if (run->rows[t].result != RESULT_SUCCESS)
            continue;
        lakehouse->tables[t].synced_version = run->rows[t].version;
        lakehouse->tables[t].synced_at_ms = run->rows[t].synced_at_ms;
    }
}

bool lake_is_locked(const struct lake *lake, struct lakehouse *lakehouse)
{
    lake_settle(lake, lakehouse);
    return lakehouse->running;
}

static struct run *add_run(struct lake *lake, struct lakehouse *lakehouse, const char *failure)
{
    struct world *world = lake->world;
    struct run *run = arena_alloc(world->arena, sizeof *run);
    *run =
        (struct run){lake->runs.count, lakehouse, world->now_ms, world->now_ms, .failure = failure};
    LIST_ADD(world->arena, &lake->runs, run);
    return run;
}

static enum result sync_table(struct world *world, const struct table *table, struct order order)
{
    if (table->version == 0)
        return order.is_selective ? RESULT_NOT_FOUND : RESULT_NONE;
    if (!order.recreates && table->version == table->synced_version)
        return RESULT_NOT_RUN;
    if (!order.recreates && table->version == table->passed_over_version) {
        world_note(world, SAW_PASSED_OVER, "at version %d", (int)table->version);
        return RESULT_NOT_RUN;
    }
    return table->is_broken ? RESULT_FAILURE : RESULT_SUCCESS;
}

struct run *lake_refresh(struct lake *lake, struct lakehouse *lakehouse, struct order order,
                         const char *failure)
{
    assert(!lakehouse->running);
    struct run *run = lakehouse->running = add_run(lake, lakehouse, failure);
    int64_t spread_ms = lakehouse->usual_ms * lakehouse->variation_percent / 100;
    run->ends_at_ms +=
        lakehouse->usual_ms + dice_between(&lakehouse->durations, -spread_ms, spread_ms);
    for (size_t t = 0; t < TABLE_COUNT && !failure; t++) {
        const struct table *table = &lakehouse->tables[t];
        enum result result =
            order.tables >> t & 1 ? sync_table(lake->world, table, order) : RESULT_NONE;
        run->rows[t] =
            (struct run_row){result, table->version,
                             result == RESULT_SUCCESS ? run->ends_at_ms : table->synced_at_ms};
    }
    return run;
}

struct run *lake_refuse(struct lake *lake, struct lakehouse *lakehouse, const char *failure)
{
    return add_run(lake, lakehouse, failure);
}

void lake_pass_over_failures(const struct run *run)
{
    for (size_t t = 0; t < TABLE_COUNT; t++)
        if (run->rows[t].result == RESULT_FAILURE)
            run->lakehouse->tables[t].passed_over_version = run->rows[t].version;
}

const char *lake_id(struct arena *arena, enum id_kind kind, size_t index)
{
    return text_format(arena, ID_PREFIX "%012zu", (int)kind, index);
}

size_t lake_find_id(const char *text, enum id_kind kind)
{
    char prefix[40];
    snprintf(prefix, sizeof prefix, ID_PREFIX, (int)kind);
    const char *id = strstr(text, prefix);
    return id ? strtoul(id + strlen(prefix), NULL, 10) : SIZE_MAX;
}
