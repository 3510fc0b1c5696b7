#include "lakesync/tables/report.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct field scope_fields[] = {
    FIELD("all", struct scope, all),
    FIELD("recreate", struct scope, recreate),
    {"tables", FIELD_LIST, offsetof(struct scope, tables), &table_name_shape},
};
const struct shape scope_shape = SHAPE(struct scope, scope_fields);

static int compare_rows(const void *left, const void *right)
{
    const struct report_row *a = left;
    const struct report_row *b = right;
    int order = strcasecmp(a->name, b->name);
    if (order == 0)
        order = strcmp(a->name, b->name);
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

size_t report_find_nocase(const struct report *report, const char *name,
                          const struct report_row **out_first)
{
    size_t first = 0;
    for (size_t end = report->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (strcasecmp(report->items[middle].name, name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    size_t count = 0;
    while (first + count < report->count &&
           text_equal_nocase(report->items[first + count].name, name))
        count++;
    *out_first = count > 0 ? &report->items[first] : NULL;
    return count;
}

const struct report_row *report_find(const struct report *report, const char *name)
{
    const struct report_row *first = NULL;
    size_t count = report_find_nocase(report, name, &first);
    for (size_t i = 0; i < count; i++)
        if (text_equal(first[i].name, name))
            return &first[i];
    return NULL;
}

bool report_row_is_unfound(const struct report_row *row, const struct scope *scope)
{
    return !scope->all && text_equal(row->error.code, "DeltaTableNotFound");
}
