#include "lakesync/jobs/evidence.h"

#include <inttypes.h>

#include "lakesync/base/time.h"

bool evidence_has_schemas(const struct endpoint_ref *ref)
{
    return ref->default_schema || !text_equal(ref->item_type, "Lakehouse");
}

struct table_name evidence_folder(const struct endpoint_ref *ref, struct table_name table)
{
    return evidence_has_schemas(ref) ? table_name_qualify(table, ref->default_schema)
                                     : (struct table_name){.name = table.name};
}

bool evidence_needs_preparing(const struct target *target)
{
    return !target->is_prepared &&
           (target->spec.create_test_tables || target->spec.verify > VERIFY_FABRIC);
}

static bool is_named(const struct target *target, struct table_name folder)
{
    EACH(table, &target->tables)
        if (text_equal_nocase(table->asked_as.name, folder.name))
            return true;
    return false;
}

void evidence_choose_heads(struct arena *arena, struct target *target, const struct heads *found)
{
    target->heads = (struct heads){0};
    EACH(head, found)
        if (target->spec.tables.count == 0 || is_named(target, head->folder))
            LIST_ADD(arena, &target->heads, *head);
}

/* Tried in this order, so that a looser match takes no other table's row. */
enum match { MATCH_EXACT, MATCH_ANY_CASE, MATCH_WITHOUT_SCHEMA, MATCH_COUNT };

/* For each row of the report, the head that it speaks of, or NULL. */
static struct head **match_rows(struct arena *arena, const struct target *target,
                                const struct report *report, bool *is_matched)
{
    struct head **of_row = arena_alloc(arena, report->count * sizeof(struct head *));
    for (enum match match = 0; match < MATCH_COUNT; match++) {
        EACH(head, &target->heads) {
            bool *matched = &is_matched[head - target->heads.items];
            bool may_be_bare =
                table_name_is_in_default_schema(head->folder, target->ref.default_schema);
            if (*matched || (head->state == FACT_KNOWN && head->commit.at_ms == 0) ||
                (match == MATCH_WITHOUT_SCHEMA && !may_be_bare))
                continue;
            const char *name =
                match == MATCH_WITHOUT_SCHEMA ? head->folder.name : head_name(arena, head);
            const struct report_row *row = report_find(report, name);
            if (!row && match != MATCH_EXACT && report_find_nocase(report, name, &row) != 1)
                row = NULL;
            *matched = row && !of_row[row - report->items];
            if (*matched)
                of_row[row - report->items] = head;
        }
    }
    return of_row;
}

static void give_head(struct table_result *table, const struct head *head)
{
    table->head = *head;
    if (head->commit.at_ms != 0)
        table->delta_version = (struct maybe_integer){true, head->commit.version};
}

static void add_omitted(struct arena *arena, struct target *target, const struct head *head)
{
    const char *name = head_name(arena, head);
    if (head->state == FACT_UNAVAILABLE)
        target_warn(arena, target, "freshness_unknown",
                    text_format(arena, "%s is not in Fabric's report, and may be a table: %s", name,
                                head->trouble));
    if (head->commit.at_ms == 0)
        return;
    struct table_result table = {
        .name = name,
        .outcome = OUTCOME_MISSING,
        .error = {"not_discovered",
                  "it is a Delta table in OneLake, but Fabric's report does not list it"},
        .need = NEED_NOTHING,
    };
    give_head(&table, head);
    LIST_ADD(arena, &target->tables, table);
}

/* Whether the caller asked for the table to be held against OneLake. */
static bool is_checked(const struct target *target, const struct table_result *table)
{
    return target->spec.verify > VERIFY_FABRIC || table->is_test;
}

void evidence_attach(struct arena *arena, struct target *target, const struct report *report,
                     bool is_first_full)
{
    bool *is_matched = arena_alloc(arena, target->heads.count * sizeof(bool));
    struct head **of_row = match_rows(arena, target, report, is_matched);
    EACH(table, &target->tables) {
        const struct report_row *row = table->is_in_doubt ? report_find(report, table->name) : NULL;
        if (!row)
            continue;
        /* What has proved it stale still holds on the next try, even if its log is closed then. */
        bool was_stale = table->change.at_ms != 0;
        if (of_row[row - report->items] && !was_stale)
            give_head(table, of_row[row - report->items]);
        if (table->failed_earlier ||
            (table->is_suspect && !was_stale && !is_checked(target, table)))
            table->head =
                (struct head){evidence_folder(&target->ref, table->asked_as), FACT_NOT_ASKED};
        table->is_in_doubt =
            row->state != ROW_FAILURE && (table->is_suspect || is_checked(target, table));
        bool can_look = table->asked_as.name && target->spec.kind != KIND_SQL_ENDPOINT;
        if (table->is_in_doubt && table->head.state == FACT_NOT_ASKED && !can_look)
            evidence_give_up(arena, target, table, "its folder is not known");
    }
    if (is_first_full && target->spec.verify > VERIFY_FABRIC)
        EACH(head, &target->heads)
            if (!is_matched[head - target->heads.items])
                add_omitted(arena, target, head);
}

void evidence_give_up(struct arena *arena, struct target *target, struct table_result *table,
                      const char *why)
{
    table->is_in_doubt = false;
    if (table->failed_earlier || table->ignored)
        return;
    const char *message =
        is_checked(target, table) || table->last_synced_at_ms == 0
            ? text_format(arena, "OneLake cannot confirm Fabric's report on %s: %s", table->name,
                          why)
            : text_format(
                  arena,
                  "the report of an earlier refresh was lost, and OneLake cannot confirm that "
                  "%s needed no sync: %s",
                  table->name, why);
    target_warn(arena, target, "freshness_unknown", message);
}

static void confirm(struct table_result *table)
{
    table->is_in_doubt = false;
    table->evidence = EVIDENCE_CONSISTENT;
}

/* Nothing was written since its last good sync, so its failure has left no old rows. */
static void pardon(struct table_result *table)
{
    table->outcome = OUTCOME_UNCHANGED;
    table->error = (struct problem){0};
    table->need = NEED_NOTHING;
    confirm(table);
}

static enum freshness freshness_of(const struct table_result *table, struct commit commit)
{
    enum freshness freshness = commit_freshness(commit, table->last_synced_at_ms);
    bool came_mid_sync = freshness == FRESHNESS_CONSISTENT &&
                         commit_freshness(commit, table->covered_until_ms) != freshness;
    return came_mid_sync ? FRESHNESS_UNKNOWN : freshness;
}

bool evidence_weigh_head(struct arena *arena, struct target *target, struct table_result *table)
{
    const struct head *head = &table->head;
    bool is_consistent = freshness_of(table, head->commit) == FRESHNESS_CONSISTENT;
    if (head->commit.at_ms == 0)
        evidence_give_up(arena, target, table,
                         text_or(head->trouble, "no Delta log was found for it"));
    else if (table->failed_earlier && is_consistent && !target->spec.recreate_tables)
        pardon(table);
    else if (table->failed_earlier)
        table->is_in_doubt = false;
    else if (table->outcome == OUTCOME_REFRESHED || is_consistent)
        confirm(table);
    else if (table->change.at_ms != 0)
        evidence_weigh_change(arena, target, table, table->change);
    else if (table->is_test)
        evidence_weigh_change(arena, target, table, head->commit);
    else if (table->last_synced_at_ms == 0)
        evidence_give_up(arena, target, table, "Fabric gives no time for its last sync");
    return !table->is_in_doubt;
}

void evidence_weigh_change(struct arena *arena, struct target *target, struct table_result *table,
                           struct commit change)
{
    enum freshness freshness = freshness_of(table, change);
    /* A test table must be seen to arrive, so it gets no benefit of the doubt about clocks. */
    if (table->is_test &&
        table->last_synced_at_ms * 1000 < max_i64(change.at_ms * 1000, target->test_timestamp_us))
        freshness = FRESHNESS_BEHIND;
    if (freshness == FRESHNESS_CONSISTENT) {
        confirm(table);
    } else if (freshness == FRESHNESS_UNKNOWN) {
        evidence_give_up(
            arena, target, table,
            "its last change and its last sync are too close in time to be told apart");
    } else {
        table->is_in_doubt = false;
        table->change = change;
        table->outcome = OUTCOME_STALE;
        table->need = table->ignored ? NEED_NOTHING : NEED_RETRY;
        table->error = (struct problem){
            NOT_SYNCED, text_format(arena,
                                    "Fabric did not sync it, though version %" PRId64
                                    " changed it at %s, after its last sync",
                                    change.version, time_format(change.at_ms).text)};
    }
}
