#include "lakesync/refresh/merge.h"

#include "lakesync/base/time.h"

static const struct field need_fields[] = {
    {"scope", FIELD_INLINE, offsetof(struct refresh_need, scope), &scope_shape},
    FIELD("deadline_at", struct refresh_need, deadline_at_ms),
    FIELD("patient_until", struct refresh_need, patient_until_ms),
    FIELD("yields", struct refresh_need, yields),
};
const struct shape refresh_need_shape = SHAPE(struct refresh_need, need_fields);

bool scope_add_table(struct arena *arena, struct scope *scope, struct table_name table)
{
    if (table_names_contain(&scope->tables, table))
        return true;
    if (scope->tables.count == SCOPE_TABLES_MAX)
        return false;
    LIST_ADD(arena, &scope->tables,
             (struct table_name){text_copy(arena, table.schema), text_copy(arena, table.name)});
    return true;
}

static bool is_same_scope(const struct scope *a, const struct scope *b)
{
    EACH(table, &a->tables)
        if (!table_names_contain(&b->tables, *table))
            return false;
    return a->all == b->all && a->recreate == b->recreate && a->tables.count == b->tables.count;
}

bool merge_admit(struct arena *arena, struct merger *merger, const struct refresh_need *need)
{
    struct scope *scope = &merger->scope;
    const struct scope *wanted = &need->scope;
    if (merger->count > 0 && (scope->recreate || wanted->recreate) && !is_same_scope(scope, wanted))
        return false;
    scope->recreate = wanted->recreate;
    scope->all = scope->all || wanted->all;
    EACH(table, &wanted->tables)
        scope->all = scope->all || !scope_add_table(arena, scope, *table);
    if (scope->all)
        scope->tables.count = 0;
    merger->count++;
    merger->deadline_at_ms = max_i64(merger->deadline_at_ms, need->deadline_at_ms);
    return true;
}

int64_t merge_timeout_ms(const struct merger *merger, int64_t now_ms)
{
    return clamp_i64(merger->deadline_at_ms - now_ms, 15 * MINUTE_MS, DAY_MS);
}
