#include "lakesync/jobs/target_findings.h"

#include <string.h>

#include "lakesync/jobs/job.h"

static const struct table_facts *find_table(const struct target *target, const char *name)
{
    EACH(table, &target->tables)
        if (text_equal_nocase(table->facts.key.name, name))
            return &table->facts;
    return NULL;
}

void target_add_finding(struct arena *arena, struct target *target, struct table_name table,
                        struct finding finding)
{
    if (table.name)
        finding.table = table_name_format(arena, table, target->ref.default_schema);
    if (table.name && target->spec.tables.count > 0) {
        const struct table_facts *named = find_table(target, finding.table);
        if (!named)
            return;
        finding.table = named->key.name;
    }
    LIST_ADD(arena, &target->findings, finding);
}

void target_add_misplaced(struct arena *arena, struct target *target, struct table_name folder)
{
    struct table_name home = {target->ref.default_schema, folder.name};
    struct finding finding = misplaced_finding(
        arena,
        folder.schema ? text_format(arena, "%s/%s", folder.schema, folder.name) : folder.name,
        home);
    if (target->spec.tables.count == 0) {
        target_add_finding(arena, target, folder, finding);
        return;
    }
    /* A named table that has no folder is taken to mean it, in whichever schema it was named. */
    EACH(table, &target->tables) {
        const struct table_facts *facts = &table->facts;
        if (facts->delta.head.folder.name || !text_equal_nocase(facts->key.parts.name, folder.name))
            continue;
        finding.table = facts->key.name;
        finding.is_cause = true;
        LIST_ADD(arena, &target->findings, finding);
    }
}

void target_add_nested(struct arena *arena, struct target *target, const struct head *head)
{
    if (head->notes)
        EACH(name, &head->notes->nested_tables)
            target_add_misplaced(arena, target, (struct table_name){head->folder.name, *name});
}

static bool is_ignored(struct arena *arena, const struct target *target,
                       const struct table_patterns *patterns, const struct finding *finding)
{
    if (!finding->table || target->spec.tables.count > 0)
        return false;
    struct table_layout layout = endpoint_layout(&target->ref);
    struct table_key key = table_key_of_name(arena, finding->table, &layout);
    return table_patterns_match(patterns, &key);
}

const struct finding *target_find_finding(struct arena *arena, const struct target *target,
                                          const char *code)
{
    struct table_layout layout = endpoint_layout(&target->ref);
    struct table_patterns patterns = table_patterns_of(arena, &target->spec.ignore_tables, &layout);
    EACH(finding, &target->findings)
        if (text_equal(finding->code, code) && !is_ignored(arena, target, &patterns, finding))
            return finding;
    return NULL;
}

/* Adds to `out` the findings on ignored tables, or all others. Gives how many there are. */
static int64_t gather(struct arena *arena, const struct target *target, bool of_ignored,
                      struct findings *out)
{
    struct table_layout layout = endpoint_layout(&target->ref);
    struct table_patterns patterns = table_patterns_of(arena, &target->spec.ignore_tables, &layout);
    struct findings found = {0};
    EACH(finding, &target->findings)
        if (is_ignored(arena, target, &patterns, finding) == of_ignored)
            LIST_ADD(arena, &found, *finding);
    EACH(table, &target->tables)
        if (table->facts.is_ignored == of_ignored)
            table_findings(arena, &table->facts, &table->verdict, &found);
    int64_t left_out = 0;
    EACH(table, &target->tables)
        if (table->facts.is_ignored == of_ignored)
            left_out += column_findings(arena, &table->facts, &found);
    for (int causes = 1; causes >= 0; causes--)
        EACH(finding, &found)
            if (finding->is_cause == causes)
                LIST_ADD(arena, out, *finding);
    return (int64_t)found.count + left_out;
}

int64_t target_gather_findings(struct arena *arena, struct target *target)
{
    EACH(table, &target->tables)
        target_add_nested(arena, target, &table->facts.delta.head);
    struct findings all = {0};
    int64_t counted = gather(arena, target, false, &all);
    target->summary.findings = counted + gather(arena, target, true, &all);
    target->findings = all;
    return counted;
}

void target_cut_findings(struct target *target)
{
    enum { FINDING_SIZE_MIN = 100, PARTS_OF_JOB = 3 };
    struct findings *findings = &target->findings;
    size_t share = JOB_SIZE_MAX / PARTS_OF_JOB / (size_t)max_i64(target->siblings, 1);
    size_t size = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        size += FINDING_SIZE_MIN + strlen(text_or(finding->table, "")) + strlen(finding->subject) +
                strlen(finding->message) + strlen(finding->hint);
        if (size > share || i == FINDINGS_MAX)
            findings->count = i;
    }
}
