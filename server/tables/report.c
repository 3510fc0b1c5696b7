#include "lakesync/tables/report.h"

#include <stdlib.h>

#include "lakesync/tables/table_key.h"

static const struct field scope_fields[] = {
    FIELD("all", struct scope, all),
    FIELD("recreate", struct scope, recreate),
    {"tables", FIELD_LIST, offsetof(struct scope, tables), &table_name_shape},
};
const struct shape scope_shape = SHAPE(struct scope, scope_fields);

const char *const sync_engine_names[] = {"unknown", "V1", "V2", NULL};
static const char *const row_state_names[] = {"success", "not_run", "failure", NULL};

static const struct field row_fields[] = {
    FIELD("name", struct report_row, name),
    {"state", FIELD_ENUM, offsetof(struct report_row, state), .names = row_state_names},
    {"engine", FIELD_ENUM, offsetof(struct report_row, engine), .names = sync_engine_names},
    FIELD("status", struct report_row, status),
    FIELD("synced_at", struct report_row, last_synced_at_ms),
    {"error", FIELD_OBJECT, offsetof(struct report_row, error), &remark_shape},
};
const struct shape report_row_shape = SHAPE(struct report_row, row_fields);

static int compare_rows(const void *left, const void *right)
{
    const struct report_row *a = left;
    const struct report_row *b = right;
    int order = name_index_compare(a, b);
    return order != 0 ? order : (int)b->state - (int)a->state;
}

void report_index(struct report *report)
{
    if (report->count == 0)
        return;
    qsort(report->items, report->count, sizeof *report->items, compare_rows);
    size_t kept = 1;
    for (size_t i = 1; i < report->count; i++)
        if (!text_equal(report->items[i].name, report->items[kept - 1].name))
            report->items[kept++] = report->items[i];
    report->count = kept;
}
