#include "virtual_table.h"

int64_t virtual_table_head(const struct virtual_table *table)
{
    return (int64_t)table->log.count - 1;
}

void virtual_table_write(struct world *world, struct virtual_table *table, enum write_kind kind)
{
    struct virtual_commit commit = {table->log.count == 0 ? WRITE_SCHEMA : kind, world->now_ms};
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
    while (version > VERSION_NONE && table->log.items[version].kind != WRITE_SCHEMA)
        version--;
    return version;
}

bool virtual_table_is_behind(const struct virtual_table *table, int64_t version)
{
    return table->served_version < virtual_table_last_change(table, version);
}

bool virtual_table_load_data(struct virtual_table *table)
{
    if (!table->has_new_engine || table->is_blocked || table->served_version == VERSION_NONE)
        return false;
    while (table->served_version < virtual_table_head(table) &&
           table->log.items[table->served_version + 1].kind != WRITE_SCHEMA)
        table->served_version++;
    return true;
}
