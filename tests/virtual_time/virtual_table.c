#include "virtual_table.h"

int64_t virtual_table_head(const struct virtual_table *table)
{
    return (int64_t)table->log.count - 1;
}

bool virtual_table_exists(const struct virtual_table *table, int64_t version)
{
    return version > VERSION_NONE && table->log.items[version].kind != WRITE_DROP;
}

bool virtual_table_has_log(const struct virtual_table *table)
{
    return virtual_table_exists(table, virtual_table_head(table));
}

bool virtual_table_is_listed(const struct virtual_table *table)
{
    return virtual_table_exists(table, table->served_version);
}

bool virtual_table_was_dropped_after(const struct virtual_table *table, int64_t version)
{
    while (++version <= virtual_table_head(table))
        if (!virtual_table_exists(table, version))
            return true;
    return false;
}

int64_t virtual_table_delta_version(const struct virtual_table *table, int64_t version)
{
    int64_t count = 0;
    while (virtual_table_exists(table, version - count))
        count++;
    return count - 1;
}

void virtual_table_write(struct world *world, struct virtual_table *table, enum write_kind kind)
{
    struct virtual_commit commit = {virtual_table_has_log(table) ? kind : WRITE_SCHEMA,
                                    world->now_ms};
    LIST_ADD(world->arena, &table->log, commit);
}

int64_t virtual_table_last_change(const struct virtual_table *table, int64_t version)
{
    while (version > VERSION_NONE && table->log.items[version].kind == WRITE_MAINTENANCE)
        version--;
    return version;
}

int64_t virtual_table_last_schema(const struct virtual_table *table, int64_t version)
{
    while (virtual_table_exists(table, version) && table->log.items[version].kind != WRITE_SCHEMA)
        version--;
    return version;
}

bool virtual_table_is_behind(const struct virtual_table *table, int64_t version)
{
    return table->served_version < virtual_table_last_change(table, version) &&
           (virtual_table_exists(table, version) || virtual_table_is_listed(table));
}

bool virtual_table_is_plainly_behind(const struct virtual_table *table, int64_t version)
{
    if (table->has_new_engine)
        version = virtual_table_last_schema(table, version);
    return virtual_table_is_behind(table, version) && !table->is_log_denied &&
           table->synced_at_ms != 0 &&
           virtual_table_changed_at_ms(table, version) > table->synced_at_ms + PLAINLY_LATER_MS;
}

int64_t virtual_table_changed_at_ms(const struct virtual_table *table, int64_t version)
{
    return table->log.items[virtual_table_last_change(table, version)].at_ms;
}

bool virtual_table_load_data(struct virtual_table *table)
{
    if (!table->has_new_engine || table->is_blocked || !virtual_table_is_listed(table))
        return false;
    while (table->served_version < virtual_table_head(table) &&
           virtual_table_last_schema(table, table->served_version + 1) <= table->served_version)
        table->served_version++;
    return true;
}
