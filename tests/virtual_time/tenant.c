#include "tenant.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lakesync/base/text.h"

#define ID_PREFIX "%08d-0000-4000-8000-"

struct tenant *tenant_new(struct world *world, size_t workspace_count, size_t lakehouse_count,
                          size_t table_count)
{
    struct tenant *tenant = arena_alloc(world->arena, sizeof *tenant);
    *tenant = (struct tenant){world, workspace_count};
    for (size_t i = 0; i < lakehouse_count; i++) {
        struct lakehouse lakehouse = {
            .index = i,
            .workspace = i % workspace_count,
            .durations = {rng_next(&world->rng)},
            .table_count = table_count,
            .tables = arena_alloc(world->arena, table_count * sizeof *lakehouse.tables)};
        for (size_t t = 0; t < table_count; t++) {
            struct virtual_table *table = &lakehouse.tables[t];
            table->served_version = table->skipped_version = table->known_version = VERSION_NONE;
            LIST_ADD(world->arena, &table->log,
                     (struct virtual_commit){WRITE_SCHEMA, world->now_ms - HOUR_MS});
        }
        LIST_ADD(world->arena, &tenant->lakehouses, lakehouse);
    }
    return tenant;
}

void tenant_settle(const struct tenant *tenant, struct lakehouse *lakehouse)
{
    const struct refresh_run *run = lakehouse->running;
    if (!run || run->ends_at_ms > tenant->world->now_ms)
        return;
    lakehouse->running = NULL;
    for (size_t t = 0; t < lakehouse->table_count; t++) {
        const struct run_row *row = &run->rows[t];
        struct virtual_table *table = &lakehouse->tables[t];
        if (row->result != RESULT_SUCCESS && !row->removes)
            continue;
        table->synced_at_ms = row->synced_at_ms;
        if (!row->is_false)
            table->served_version = max_i64(table->served_version, row->version);
    }
}

bool tenant_is_locked(const struct tenant *tenant, struct lakehouse *lakehouse)
{
    tenant_settle(tenant, lakehouse);
    return lakehouse->running;
}

static struct refresh_run *add_run(struct tenant *tenant, struct lakehouse *lakehouse,
                                   const char *failure)
{
    struct world *world = tenant->world;
    struct refresh_run *run = arena_alloc(world->arena, sizeof *run);
    *run = (struct refresh_run){
        tenant->runs.count,
        lakehouse,
        world->now_ms,
        world->now_ms,
        .failure = failure,
        .rows = arena_alloc(world->arena, lakehouse->table_count * sizeof *run->rows)};
    LIST_ADD(world->arena, &tenant->runs, run);
    return run;
}

static bool happens(struct tenant *tenant, int64_t per_mille, enum counter counter, int64_t version)
{
    if (!rng_chance(&tenant->world->rng, per_mille))
        return false;
    world_note(tenant->world, counter, "at version %d", (int)version);
    return true;
}

static bool is_skipped(struct tenant *tenant, struct virtual_table *table, bool *out_is_false)
{
    int64_t head = virtual_table_head(table);
    bool has_same_schema = virtual_table_last_schema(table, head) <= table->served_version;
    if (head == table->served_version || head == table->skipped_version || table->is_blocked)
        return true;
    if (table->has_new_engine && has_same_schema &&
        happens(tenant, tenant->not_run_after_data_per_mille, SAW_NOT_RUN_AFTER_DATA, head))
        return true;
    if (!happens(tenant, tenant->false_not_run_per_mille, SAW_FALSE_NOT_RUN, head))
        return false;
    *out_is_false = true;
    if (rng_chance(&tenant->world->rng, 700))
        table->skipped_version = head;
    return true;
}

static struct run_row sync_table(struct tenant *tenant, struct virtual_table *table,
                                 struct refresh_request request, int64_t ends_at_ms)
{
    int64_t head = virtual_table_head(table);
    struct run_row row = {RESULT_NOT_RUN, head, table->synced_at_ms};
    if (!virtual_table_has_log(table) && !request.is_selective) {
        row = (struct run_row){RESULT_NONE, head, .removes = true};
    } else if (!virtual_table_has_log(table) || table->is_omitted) {
        row.result = request.is_selective ? RESULT_NOT_FOUND : RESULT_NONE;
        table->known_version = VERSION_NONE; /* The service may take it to have been dropped. */
    } else if (!request.recreates && is_skipped(tenant, table, &row.is_false)) {
        return row;
    } else if (table->is_broken) {
        row.result = RESULT_FAILURE;
        if (happens(tenant, tenant->not_run_after_failure_per_mille, SAW_FAILURE_HIDDEN, head))
            table->skipped_version = head;
    } else {
        row = (struct run_row){RESULT_SUCCESS, head, ends_at_ms};
        row.is_false = table->is_blocked ||
                       happens(tenant, tenant->false_success_per_mille, SAW_FALSE_SUCCESS, head);
        if (row.is_false)
            table->skipped_version = head;
    }
    return row;
}

struct refresh_run *tenant_refresh(struct tenant *tenant, struct lakehouse *lakehouse,
                                   struct refresh_request request, const char *failure)
{
    assert(!lakehouse->running);
    struct refresh_run *run = lakehouse->running = add_run(tenant, lakehouse, failure);
    run->is_selective = request.is_selective;
    int64_t spread_ms = lakehouse->usual_ms * lakehouse->variation_percent / 100;
    run->ends_at_ms +=
        lakehouse->usual_ms + rng_between(&lakehouse->durations, -spread_ms, spread_ms);
    for (size_t t = 0; t < lakehouse->table_count && !failure; t++)
        if (!request.is_selective || (t < NAMED_TABLES_MAX && request.tables >> t & 1))
            run->rows[t] = sync_table(tenant, &lakehouse->tables[t], request, run->ends_at_ms);
    return run;
}

struct refresh_run *tenant_refuse(struct tenant *tenant, struct lakehouse *lakehouse,
                                  const char *failure)
{
    return add_run(tenant, lakehouse, failure);
}

const char *tenant_id(struct arena *arena, enum id_kind kind, size_t index)
{
    return text_format(arena, ID_PREFIX "%012zu", (int)kind, index);
}

size_t tenant_find_id(const char *text, enum id_kind kind)
{
    char prefix[40];
    snprintf(prefix, sizeof prefix, ID_PREFIX, (int)kind);
    const char *id = strstr(text, prefix);
    return id ? strtoul(id + strlen(prefix), NULL, 10) : SIZE_MAX;
}
