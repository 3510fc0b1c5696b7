#include "coverage.h"

static bool was_reported(const struct tenant *tenant, const struct lakehouse *lakehouse, size_t t,
                         int64_t version)
{
    EACH(run, &tenant->runs) {
        if ((*run)->lakehouse != lakehouse || !(*run)->was_delivered)
            continue;
        const struct run_row *row = &(*run)->rows[t];
        if ((row->result == RESULT_SUCCESS || row->result == RESULT_NOT_RUN) &&
            row->version >= version)
            return true;
    }
    return false;
}

/* Whether a job has passed the table that the endpoint holds. */
static bool is_known(const struct virtual_table *table)
{
    return !table->is_omitted &&
           table->known_version >=
               table->served_version - virtual_table_delta_version(table, table->served_version) &&
           table->known_version <= table->served_version;
}

static bool is_covered(const struct tenant *tenant, const struct lakehouse *lakehouse, size_t t,
                       int64_t version)
{
    const struct virtual_table *table = &lakehouse->tables[t];
    if (!virtual_table_is_behind(table, version))
        return true;
    /* Of a log that is gone, only the drop can still matter. */
    if (virtual_table_was_dropped_after(table, version))
        return true;
    if (!virtual_table_exists(table, version))
        return virtual_table_has_log(table) || !is_known(table);
    return was_reported(tenant, lakehouse, t, version) &&
           !virtual_table_is_plainly_behind(table, version);
}

int64_t coverage_first_gap(const struct tenant *tenant, struct lakehouse *lakehouse, size_t t)
{
    tenant_settle(tenant, lakehouse);
    for (int64_t version = 0; version <= virtual_table_head(&lakehouse->tables[t]); version++)
        if (lakehouse->tables[t].log.items[version].kind != WRITE_MAINTENANCE &&
            !is_covered(tenant, lakehouse, t, version))
            return version;
    return VERSION_NEVER;
}
