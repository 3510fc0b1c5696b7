#include "lakesync/tables/table_set.h"

#include <stdlib.h>

#include "lakesync/tables/judge.h"
#include "lakesync/tables/near_tables.h"

static const struct field table_fields[] = {
    {"facts", FIELD_INLINE, offsetof(struct judged_table, facts), &table_facts_shape},
    {"verdict", FIELD_INLINE, offsetof(struct judged_table, verdict), &table_verdict_shape},
};
static const struct shape table_shape = SHAPE(struct judged_table, table_fields);

static const struct field set_fields[] = {{"tables", FIELD_LIST, 0, &table_shape}};
const struct shape table_set_shape = SHAPE(struct table_set, set_fields);

/* Makes room at once: growing by steps would keep every smaller copy of a long list. */
static void reserve(struct arena *arena, struct table_set *set, const bool *is_taken, size_t count)
{
    size_t capacity = set->count;
    for (size_t i = 0; i < count; i++)
        capacity += !is_taken[i];
    if (capacity <= set->capacity)
        return;
    struct judged_table *items = arena_alloc(arena, capacity * sizeof *items);
    for (size_t i = 0; i < set->count; i++)
        items[i] = set->items[i];
    set->items = items;
    set->capacity = capacity;
}

static struct table_facts *add(struct arena *arena, struct table_set *set, struct table_key key)
{
    LIST_ADD(arena, set,
             (struct judged_table){{key, .history = &no_table_history}, {NEED_REFRESH}});
    return &set->items[set->count - 1].facts;
}

/* A test table that the caller has also named must get one verdict. */
static struct table_facts *find_or_add(struct arena *arena, struct table_set *set, const char *name)
{
    struct table_key key =
        table_key_of_parts(arena, (struct table_name){.name = name}, &set->layout);
    EACH(table, set)
        if (text_equal(table->facts.key.name, key.name))
            return &table->facts;
    return add(arena, set, key);
}

struct table_set table_set_new(struct arena *arena, struct table_layout layout,
                               const struct table_names *named, bool with_test_tables)
{
    struct table_set set = {.layout = layout};
    EACH(name, named)
        add(arena, &set, table_key_of_parts(arena, *name, &layout))->is_named = true;
    for (size_t i = 0; with_test_tables && i < COUNT_OF(test_table_names); i++)
        find_or_add(arena, &set, test_table_names[i])->is_test = true;
    return set;
}

struct folder_keys {
    LIST_OF(struct table_key); /* A name_index. The parts of each are its folder. */
};

static struct folder_keys index_folders(struct arena *arena, const struct table_layout *layout,
                                        const struct heads *folders)
{
    struct folder_keys keys = {0};
    EACH(head, folders) {
        struct table_name folder = head->folder;
        const char *default_schema = folder.schema ? FALLBACK_SCHEMA : layout->default_schema;
        LIST_ADD(arena, &keys,
                 (struct table_key){table_name_format(arena, folder, default_schema), folder});
    }
    if (keys.count > 1)
        qsort(keys.items, keys.count, sizeof *keys.items, name_index_compare);
    EACH(key, &keys)
        key->has_case_twin = name_index_count_alike(NAME_INDEX(&keys), key->name) > 1;
    return keys;
}

void table_set_take_folders(struct arena *arena, struct table_set *set, const struct heads *folders,
                            const char *trouble, enum table_growth growth)
{
    struct folder_keys keys = index_folders(arena, &set->layout, folders);
    bool *is_taken = arena_alloc(arena, keys.count * sizeof(bool));
    EACH(table, set) {
        struct table_key *key = &table->facts.key;
        struct head *head = &table->facts.delta.head;
        const struct table_key *found =
            table_key_find(key, &set->layout, NAME_INDEX(&keys), CASE_ANY);
        if (found) {
            is_taken[found - keys.items] = true;
            key->has_case_twin = key->has_case_twin || found->has_case_twin;
        }
        if (head->state != FACT_NOT_ASKED)
            continue;
        if (found)
            head->folder = found->parts;
        else
            *head =
                (struct head){.state = trouble ? FACT_UNAVAILABLE : FACT_KNOWN, .trouble = trouble};
    }
    if (growth == TABLES_FIXED)
        return;
    reserve(arena, set, is_taken, keys.count);
    EACH(key, &keys)
        if (!is_taken[key - keys.items])
            add(arena, set, *key)->delta.head.folder = key->parts;
}

/* `row` is NULL if the report has none for the table. */
static void take_row(struct arena *arena, struct table_facts *facts,
                     const struct table_layout *layout, const struct reported_refresh *refresh,
                     const struct report_row *row)
{
    struct report_fact *report = &facts->report;
    bool was_missed = report->refresh != 0 && !table_is_reported(facts);
    *report = (struct report_fact){refresh->number, .tries = report->tries,
                                   .was_full = refresh->scope->all, .was_missed = was_missed};
    facts->delta.precedes_report = facts->delta.head.state == FACT_KNOWN;
    facts->delta.head.faults = 0;
    facts->sql = (struct sql_fact){0};
    if (!row)
        return;
    report->row = *row;
    report->row.name = NULL; /* The key has it. */
    report->covered_until_ms = past_runs_covered_until_ms(refresh->runs, row->last_synced_at_ms);
    if (!table_is_reported(facts))
        return;
    report->tries++;
    if (!text_equal(facts->key.name, row->name)) {
        struct table_key key = table_key_of_name(arena, row->name, layout);
        facts->key.name = key.name;
        facts->key.parts = key.parts;
    }
    if (name_index_count_alike(NAME_INDEX(refresh->report), row->name) > 1)
        facts->key.has_case_twin = true;
}

static bool is_covered(const struct table_key *key, const struct table_layout *layout,
                       const struct scope *scope)
{
    return scope->all ||
           table_names_contain(&scope->tables,
                               table_name_qualify(key->parts, layout->default_schema));
}

/* Each search goes through the whole report, so only the first few tables get one. */
static void note_near_names(struct arena *arena, struct table_set *set,
                            const struct reported_refresh *refresh)
{
    enum { SEARCHES_MAX = 10 };
    int searches = 0;
    EACH(table, set) {
        struct table_facts *facts = &table->facts;
        if (facts->is_named && facts->report.refresh == refresh->number &&
            !table_is_reported(facts) && !table_has_log(facts) && searches++ < SEARCHES_MAX)
            facts->report.suggestion = near_tables(arena, &facts->key, refresh->report);
    }
}

void table_set_take_report(struct arena *arena, struct table_set *set,
                           const struct reported_refresh *refresh, enum table_growth growth)
{
    const struct report *report = refresh->report;
    bool *is_taken = arena_alloc(arena, report->count * sizeof(bool));
    EACH(table, set) {
        struct table_facts *facts = &table->facts;
        /* Only a full report shows that no other table differs from it in case alone. */
        enum case_rule rule =
            refresh->scope->all && facts->report.tries == 0 ? CASE_ANY : CASE_EXACT;
        const struct report_row *row =
            table_key_find(&facts->key, &set->layout, NAME_INDEX(report), rule);
        if (row)
            is_taken[row - report->items] = true;
        if (need_is_refresh(table->verdict.need) &&
            is_covered(&facts->key, &set->layout, refresh->scope))
            take_row(arena, facts, &set->layout, refresh, row);
    }
    if (refresh->scope->all)
        note_near_names(arena, set, refresh);
    if (growth == TABLES_FIXED)
        return;
    reserve(arena, set, is_taken, report->count);
    EACH(row, report)
        if (!is_taken[row - report->items])
            take_row(arena, add(arena, set, table_key_of_name(arena, row->name, &set->layout)),
                     &set->layout, refresh, row);
}

/* A table that was dropped must not be taken for one that has its name in another case. */
static void mark_case_twins(const struct table_histories *histories, const char *name, bool *marks)
{
    struct name_index forms[] = {name_index_any_case(NAME_INDEX(histories), name),
                                 name_index_other_form(NAME_INDEX(histories), name)};
    for (const struct name_index *twins = forms; twins < forms + COUNT_OF(forms); twins++) {
        const struct table_history *first = twins->items;
        for (size_t i = 0; i < twins->count; i++)
            marks[&first[i] - histories->items] = true;
    }
}

void table_set_take_histories(struct arena *arena, struct table_set *set,
                              const struct table_histories *histories, int64_t full_refresh)
{
    bool *is_taken = arena_alloc(arena, histories->count * sizeof(bool));
    bool *has_case_twin = arena_alloc(arena, histories->count * sizeof(bool));
    EACH(table, set) {
        const struct table_history *history =
            table_key_find(&table->facts.key, &set->layout, NAME_INDEX(histories), CASE_EXACT);
        table->facts.history = history ? history : &no_table_history;
        if (history)
            is_taken[history - histories->items] = true;
        if (full_refresh != 0)
            mark_case_twins(histories, table->facts.key.name, has_case_twin);
    }
    if (full_refresh == 0)
        return;
    reserve(arena, set, is_taken, histories->count);
    EACH(history, histories) {
        /* A table that failed in a later refresh may be newer than this report. */
        if (is_taken[history - histories->items] ||
            (history->failure.refresh > full_refresh && history->failure.last_synced_at_ms == 0 &&
             history->failure.outcome == OUTCOME_FAILED))
            continue;
        struct table_facts *facts =
            add(arena, set, table_key_of_name(arena, history->name, &set->layout));
        facts->history = history;
        facts->key.has_case_twin = has_case_twin[history - histories->items];
        facts->report = (struct report_fact){full_refresh, .was_full = true};
        /* With no failure to forget, it is taken as dropped without a call to OneLake. */
        if (!table_history_may_have_failure(history))
            facts->delta.head.state = FACT_KNOWN;
    }
}

static bool is_same(struct maybe_integer a, struct maybe_integer b)
{
    return a.known == b.known && (!a.known || a.value == b.value);
}

/* `shown` is NULL if the endpoint does not list the table. */
static void take_sql_table(struct sql_fact *sql, const struct sql_table *shown)
{
    struct sql_fact before = *sql;
    sql->state = FACT_KNOWN;
    sql->follows_procedure = sql->procedure_was_called;
    sql->listed_as = shown ? shown->parts : (struct table_name){0};
    if (!shown)
        return;
    sql->trouble = shown->trouble;
    sql->timestamp_us = (struct maybe_integer){shown->has_test_rows, shown->timestamp_us};
    /* An answer without a version does not undo one that showed the table behind. */
    sql->version = shown->version.known ? shown->version : sql->version;
    sql->is_blocked = shown->is_blocked || (sql->is_blocked && !shown->version.known);
    if (!is_same(before.version, sql->version) ||
        !is_same(before.timestamp_us, sql->timestamp_us)) {
        sql->log_state = FACT_NOT_ASKED;
        sql->covers_head = false;
        sql->search = NULL;
    }
}

static void take_sql_columns(struct arena *arena, struct table_facts *facts,
                             const struct texts *names)
{
    const char *digest = column_names_digest(arena, names);
    if (facts->sql.columns && text_equal(facts->sql.columns->digest, digest))
        return;
    struct sql_columns columns = {digest};
    if (!text_equal(digest, table_schema_at_head(facts)->digest))
        columns.names = *names;
    facts->sql.columns = arena_copy(arena, &columns, sizeof columns);
}

/* The folder parts schema from name, where a report's dots may not. */
static struct table_name sql_name_of(const struct table_facts *facts)
{
    return facts->key.parts.name ? facts->key.parts : facts->delta.head.folder;
}

struct texts table_set_names_for_columns(struct arena *arena, const struct table_set *set)
{
    struct texts names = {0};
    EACH(table, set)
        if (table->verdict.need == NEED_SQL && table_needs_sql_columns(&table->facts))
            LIST_ADD(arena, &names, sql_name_of(&table->facts).name);
    if (names.count > 1)
        qsort(names.items, names.count, sizeof *names.items, name_index_compare);
    return names;
}

void table_set_take_catalog(struct arena *arena, struct table_set *set,
                            const struct sql_catalog *catalog)
{
    EACH(table, set) {
        struct table_facts *facts = &table->facts;
        if (table->verdict.need != NEED_SQL)
            continue;
        struct table_key key = facts->key;
        key.parts = sql_name_of(facts);
        enum case_rule rule = table_has_log(facts) ? CASE_ANY : CASE_EXACT;
        const struct sql_table *shown =
            table_key_find(&key, &set->layout, NAME_INDEX(catalog), rule);
        take_sql_table(&facts->sql, shown);
        if (shown && shown->has_columns && table_needs_sql_columns(facts))
            take_sql_columns(arena, facts, &shown->columns);
    }
}

void table_set_ignore(struct arena *arena, struct table_set *set, const struct table_names *names)
{
    struct table_patterns patterns = table_patterns_of(arena, names, &set->layout);
    EACH(table, set)
        table->facts.is_ignored =
            !table_is_required(&table->facts) && table_patterns_match(&patterns, &table->facts.key);
}

void table_set_judge(struct arena *arena, struct table_set *set, const struct check_policy *policy)
{
    EACH(table, set)
        table->verdict = table_judge(arena, &table->facts, policy);
}

struct history_changes table_set_history_changes(struct arena *arena, const struct table_set *set,
                                                 const struct check_policy *policy)
{
    struct history_changes changes = {.policy = *policy};
    EACH(table, set) {
        struct table_history updated = table_history_update(&table->facts, &table->verdict, policy);
        if (!record_equal(&table_history_shape, &updated, table->facts.history))
            LIST_ADD(arena, &changes, table);
    }
    return changes;
}
