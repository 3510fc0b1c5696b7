#include "lakesync/refresh/merge.h"

#include "lakesync/base/time.h"

/* False if the scope is full. */
static bool add_table(struct arena *arena, struct scope *scope, struct table_name table)
{
    if (table_names_contain(&scope->tables, table))
        return true;
    if (scope->tables.count == SCOPE_TABLES_MAX)
        return false;
    LIST_ADD(arena, &scope->tables,
             (struct table_name){text_copy(arena, table.schema), text_copy(arena, table.name)});
    return true;
}

/* The next batch of named tables that are still to be recreated. */
static struct scope next_batch(struct arena *arena, const struct target *target)
{
    struct scope batch = {.recreate = true};
    EACH(table, &target->tables)
        if (table->need == NEED_FIRST_REFRESH && !table->is_test &&
            !add_table(arena, &batch,
                       table_name_qualify(table->asked_as, target->ref.default_schema)))
            break;
    return batch;
}

struct scope merge_need(struct arena *arena, const struct target *target)
{
    const struct target_spec *spec = &target->spec;
    if (spec->tables.count == 0 && !target->has_full_report)
        return (struct scope){.all = true, .recreate = spec->recreate_tables};
    struct scope need = spec->recreate_tables ? next_batch(arena, target) : (struct scope){0};
    if (need.tables.count > 0)
        return need;
    need.recreate = false;
    EACH(table, &target->tables) {
        if (table->need == NEED_NOTHING)
            continue;
        if (table->need == NEED_FULL_REFRESH || !table->asked_as.name ||
            !add_table(arena, &need,
                       table_name_qualify(table->asked_as, target->ref.default_schema)))
            return (struct scope){.all = true};
    }
    need.all = need.tables.count == 0;
    return need;
}

static bool is_same_scope(const struct scope *a, const struct scope *b)
{
    EACH(table, &a->tables)
        if (!table_names_contain(&b->tables, *table))
            return false;
    return a->all == b->all && a->recreate == b->recreate && a->tables.count == b->tables.count;
}

bool merge_admit(struct arena *arena, struct merger *merger, const struct scope *need,
                 int64_t deadline_at_ms)
{
    struct scope *scope = &merger->scope;
    if (merger->count > 0 && (scope->recreate || need->recreate) && !is_same_scope(scope, need))
        return false;
    scope->recreate = need->recreate;
    scope->all = scope->all || need->all;
    EACH(table, &need->tables)
        scope->all = scope->all || !add_table(arena, scope, *table);
    if (scope->all)
        scope->tables.count = 0;
    merger->count++;
    merger->deadline_at_ms = max_i64(merger->deadline_at_ms, deadline_at_ms);
    return true;
}

int64_t merge_timeout_ms(const struct merger *merger, int64_t now_ms)
{
    return clamp_i64(merger->deadline_at_ms - now_ms, 15 * MINUTE_MS, DAY_MS);
}
