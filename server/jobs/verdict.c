#include "lakesync/jobs/verdict.h"

#include <string.h>

#include "lakesync/jobs/evidence.h"
#include "lakesync/jobs/sighting.h"
#include "lakesync/jobs/vanished.h"

enum { TABLE_RETRIES_MAX = 2, TABLES_NAMED_IN_MESSAGE = 5 };

/* Trying again cannot help with this one: the item's owner has to act. */
#define OWNER_SIGN_IN_EXPIRED "AdalRetryException"

struct hearing {
    struct arena *arena;
    struct target *target;
    const struct scope *scope;
    const struct report *report;
    const struct endpoint *endpoint;
};

static void require(struct arena *arena, struct target *target, struct table_name table,
                    bool is_test)
{
    const char *name = table_name_format(arena, table, target->ref.default_schema);
    LIST_ADD(arena, &target->tables,
             (struct table_result){name, .asked_as = table, .required = true, .is_test = is_test});
}

void verdict_begin(struct arena *arena, struct target *target)
{
    target->tables = (struct table_results){0};
    target->has_full_report = target->has_found_heads = target->is_prepared = false;
    target->test_timestamp_us = 0;
    EACH(table, &target->spec.tables)
        require(arena, target, *table, false);
    for (size_t i = 0; target->spec.create_test_tables && i < COUNT_OF(test_table_names); i++)
        require(arena, target, (struct table_name){.name = test_table_names[i]}, true);
}

/* The names under which Fabric may report a table: we may not know if the item has schemas. */
static struct texts spellings(const struct hearing *hearing, struct table_name table)
{
    const char *default_schema = hearing->target->ref.default_schema;
    struct texts names = {0};
    LIST_ADD(hearing->arena, &names,
             table_name_format(hearing->arena, table, text_or(default_schema, FALLBACK_SCHEMA)));
    if (table_name_is_in_default_schema(table, default_schema))
        LIST_ADD(hearing->arena, &names, table.name);
    return names;
}

static const struct report_row *find_row(const struct hearing *hearing,
                                         const struct table_result *table)
{
    const struct report_row *row = report_find(hearing->report, table->name);
    if (row || !table->required || table->fabric_status)
        return row;
    struct texts names = spellings(hearing, table->asked_as);
    EACH(name, &names)
        if ((row = report_find(hearing->report, *name)))
            return row;
    /* Only a full report shows that no other table differs from it in case alone. */
    EACH(name, &names)
        if (hearing->scope->all && report_find_nocase(hearing->report, *name, &row) == 1)
            return row;
    return NULL;
}

/* A name of ignore_tables in one of its spellings, with the wildcards left in. */
struct pattern {
    const char *text;
    bool spans_schemas; /* Else it is a bare name, and its * must not reach into another schema. */
};

struct patterns {
    LIST_OF(struct pattern);
};

static struct patterns ignore_patterns(const struct hearing *hearing)
{
    struct patterns patterns = {0};
    EACH(table, &hearing->target->spec.ignore_tables) {
        struct texts names = spellings(hearing, *table);
        bool is_open = !table->schema && table->name[0] == '*';
        EACH(name, &names)
            LIST_ADD(hearing->arena, &patterns,
                     (struct pattern){*name, is_open || strchr(*name, '.')});
    }
    return patterns;
}

static bool is_ignored(const struct hearing *hearing, const struct patterns *patterns,
                       const char *name)
{
    const struct report_row *first = NULL;
    EACH(pattern, patterns) {
        const char *glob = pattern->text;
        if ((pattern->spans_schemas || !strchr(name, '.')) && text_matches(glob, name) &&
            (strchr(glob, '*') || text_equal(glob, name) ||
             report_find_nocase(hearing->report, name, &first) <= 1))
            return true;
    }
    return false;
}

static void warn_not_recreated(const struct hearing *hearing, const char *name, const char *why)
{
    target_warn(hearing->arena, hearing->target, "not_recreated",
                text_format(hearing->arena, "%s was not recreated: %s", name, why));
}

static void judge_absent(const struct hearing *hearing, struct table_result *table)
{
    table->outcome = OUTCOME_MISSING;
    table->error = (struct problem){"not_reported", "Fabric's report does not list this table"};
    table->need = hearing->scope->all ? NEED_NOTHING : NEED_FULL_REFRESH;
    if (hearing->scope->recreate && !hearing->scope->all)
        warn_not_recreated(hearing, table->name, "Fabric found no table of exactly that name");
}

/* NotRun is also what Fabric says of a table that it has given up on. */
static void weigh_history(const struct hearing *hearing, struct table_result *table,
                          const struct report_row *row)
{
    const struct endpoint *endpoint = hearing->endpoint;
    const struct failing_table *failing = endpoint_find_failing(endpoint, row->name);
    int64_t synced_at_ms = row->last_synced_at_ms;
    table->failed_earlier = row->state == ROW_NOT_RUN && failing;
    table->is_suspect = row->state == ROW_NOT_RUN &&
                        (failing || endpoint_may_hide_failure(endpoint, synced_at_ms) ||
                         (table->required && synced_at_ms == 0));
    table->covered_until_ms =
        table->is_suspect ? endpoint_covered_until_ms(endpoint, synced_at_ms) : synced_at_ms;
    if (table->failed_earlier && failing->last_synced_at_ms == synced_at_ms)
        table->covered_until_ms = failing->covered_until_ms;
    table->error = table->failed_earlier ? failing->error : row->error;
}

static void judge_row(const struct hearing *hearing, struct table_result *table,
                      const struct report_row *row)
{
    table->name = row->name;
    table->asked_as =
        table_name_from_report(hearing->arena, row->name, hearing->target->ref.default_schema);
    table->fabric_status = row->status;
    table->is_in_doubt = true;
    table->last_synced_at_ms = row->last_synced_at_ms;
    weigh_history(hearing, table, row);
    if (row->state == ROW_FAILURE && hearing->scope->recreate)
        warn_not_recreated(hearing, table->name, "it failed, and a further try only syncs it");
    if (row->state == ROW_FAILURE || table->failed_earlier) {
        table->outcome = text_equal(table->error.code, NOT_SYNCED) ? OUTCOME_STALE : OUTCOME_FAILED;
        table->need =
            text_equal(table->error.code, OWNER_SIGN_IN_EXPIRED) ? NEED_NOTHING : NEED_RETRY;
    } else {
        table->outcome = row->state == ROW_SUCCESS ? OUTCOME_REFRESHED : OUTCOME_UNCHANGED;
        table->need = NEED_NOTHING;
    }
}

/* A table that was missing does not arrive by being passed over, unless it has synced some time. */
static bool shows_table(const struct hearing *hearing, const struct table_result *table,
                        const struct report_row *row)
{
    return row && !report_row_is_unfound(row, hearing->scope) &&
           !(table->outcome == OUTCOME_MISSING && row->state == ROW_NOT_RUN &&
             row->last_synced_at_ms == 0);
}

static bool is_covered(const struct hearing *hearing, const struct table_result *table)
{
    const struct scope *scope = hearing->scope;
    return scope->all ||
           table_names_contain(
               &scope->tables,
               table_name_qualify(table->asked_as, hearing->target->ref.default_schema));
}

static void mark_ignored(const struct hearing *hearing)
{
    struct patterns patterns = ignore_patterns(hearing);
    EACH(table, &hearing->target->tables) {
        table->ignored = !table->required && is_ignored(hearing, &patterns, table->name);
        table->need = table->ignored ? NEED_NOTHING : table->need;
    }
}

void verdict_judge(struct arena *arena, struct target *target, const struct scope *scope,
                   const struct report *report, const struct endpoint *endpoint)
{
    const struct hearing hearing = {arena, target, scope, report, endpoint};
    bool *is_judged = arena_alloc(arena, report->count * sizeof(bool));
    EACH(table, &target->tables) {
        if (table->need == NEED_NOTHING || !is_covered(&hearing, table))
            continue;
        const struct report_row *row = find_row(&hearing, table);
        if (shows_table(&hearing, table, row))
            judge_row(&hearing, table, row);
        else
            judge_absent(&hearing, table);
        if (row)
            is_judged[row - report->items] = true;
    }
    bool is_first_full = target->spec.tables.count == 0 && !target->has_full_report && scope->all;
    for (size_t i = 0; is_first_full && i < report->count; i++) {
        if (is_judged[i])
            continue;
        struct table_result table = {0};
        judge_row(&hearing, &table, &report->items[i]);
        LIST_ADD(arena, &target->tables, table);
    }
    evidence_attach(arena, target, report, is_first_full);
    if (is_first_full) {
        target->has_full_report = true;
        target->unseen_refresh_at_ms = endpoint->unseen_refresh_at_ms;
        vanished_add(arena, target, report, endpoint);
        mark_ignored(&hearing);
    }
}

static const char *hint_for(const struct table_result *table)
{
    if (text_equal(table->error.code, OWNER_SIGN_IN_EXPIRED))
        return "The lakehouse owner's sign-in has expired. Have them sign in, or take the item "
               "over.";
    if (table->failed_earlier && table->outcome == OUTCOME_FAILED)
        return "The table failed to sync and Fabric has not tried it since. Write to it again, "
               "sync it with recreate_tables, or list it in ignore_tables.";
    if (table->outcome == OUTCOME_STALE)
        return "The endpoint has not taken in the table's newest commit. Sync again; if it stays "
               "behind, sync it with recreate_tables.";
    if (table->outcome == OUTCOME_MISSING && table->delta_version.known)
        return "The endpoint does not show this Delta table. Check that it uses no feature that "
               "the endpoint lacks, such as column mapping by id or V2 checkpoints, and sync "
               "again.";
    if (table->outcome == OUTCOME_MISSING)
        return "Check the name, its schema and its case, and that it is a Delta table under "
               "Tables.";
    return "Mend the table as its error says: unsupported column types, column mapping, foreign "
           "keys and row security are common causes. To go on without it, list it in "
           "ignore_tables.";
}

/* For a target that has ended, so its problems come first. */
static struct problem describe_failure(struct arena *arena, const struct target *target)
{
    const struct summary *summary = &target->summary;
    int64_t count =
        summary->of[OUTCOME_FAILED] + summary->of[OUTCOME_MISSING] + summary->of[OUTCOME_STALE];
    int64_t named = min_i64(min_i64(count, TABLES_NAMED_IN_MESSAGE), (int64_t)target->tables.count);
    struct buffer message = {.arena = arena};
    buffer_format(&message, "%d of %d tables in %s failed to sync", (int)count,
                  (int)summary->tables, target_label(target));
    for (int64_t i = 0; i < named; i++) {
        const struct table_result *table = &target->tables.items[i];
        buffer_format(&message, "%s %s (%s)", i == 0 ? ":" : ",", table->name,
                      table->outcome == OUTCOME_FAILED ? table->error.code
                                                       : outcome_names[table->outcome]);
    }
    if (count > named)
        buffer_format(&message, " and %d more", (int)(count - named));
    return (struct problem){error_code_name(ERROR_TABLES_FAILED), message.data,
                            hint_for(target->tables.items)};
}

int64_t verdict_decide(struct arena *arena, struct target *target, struct moment moment)
{
    enum need need = target->spec.tables.count > 0 || target->has_full_report ? NEED_NOTHING
                                                                              : NEED_FIRST_REFRESH;
    bool has_problem = false;
    target->stage = STAGE_VERIFYING;
    EACH(table, &target->tables) {
        if (table->is_in_doubt)
            return moment.now_ms;
        need = table->need < need ? table->need : need;
        has_problem = has_problem || table_is_problem(table);
    }
    target->stage = STAGE_WAITING;
    if (need < NEED_RETRY)
        return moment.now_ms;
    if (need == NEED_RETRY && target->table_retries < TABLE_RETRIES_MAX)
        return moment.now_ms + backoff_ms(target->table_retries++, moment.random);
    sighting_begin(target, moment.now_ms);
    target->stage = STAGE_VERIFYING;
    if (sighting_is_open(target))
        return moment.now_ms;
    target_end(target, has_problem ? STATUS_FAILED : STATUS_SUCCEEDED, (struct problem){0});
    if (has_problem)
        target->error = describe_failure(arena, target);
    return moment.now_ms;
}
