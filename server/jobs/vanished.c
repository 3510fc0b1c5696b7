#include "lakesync/jobs/vanished.h"

#include "lakesync/jobs/evidence.h"

static bool is_known_missing(const struct target *target, const char *name,
                             struct table_name folder)
{
    EACH(table, &target->tables)
        if (table->outcome == OUTCOME_MISSING &&
            (text_equal(table->name, name) ||
             (text_equal(table->head.folder.name, folder.name) &&
              text_equal(text_or(table->head.folder.schema, ""), text_or(folder.schema, "")))))
            return true;
    return false;
}

void vanished_add(struct arena *arena, struct target *target, const struct report *report,
                  const struct endpoint *endpoint)
{
    struct table_results vanished = {0};
    EACH(failing, &endpoint->failing) {
        if (report_find(report, failing->name))
            continue;
        struct table_name name =
            table_name_from_report(arena, failing->name, target->ref.default_schema);
        struct head head = {.state = FACT_UNAVAILABLE, .trouble = "its folder is not known"};
        if (name.name && target->spec.kind != KIND_SQL_ENDPOINT)
            head = (struct head){evidence_folder(&target->ref, name), FACT_NOT_ASKED};
        if (!is_known_missing(target, failing->name, head.folder))
            LIST_ADD(arena, &vanished,
                     (struct table_result){
                         .name = failing->name,
                         .outcome = OUTCOME_MISSING,
                         .error = {"not_discovered",
                                   "it failed to sync, and Fabric's report no longer lists it"},
                         .failed_earlier = true,
                         .is_in_doubt = true,
                         .head = head,
                         .need = NEED_NOTHING,
                     });
    }
    EACH(table, &vanished)
        LIST_ADD(arena, &target->tables, *table);
}

bool vanished_is_pending(const struct table_result *table)
{
    return table->is_in_doubt && table->outcome == OUTCOME_MISSING;
}

void vanished_weigh(struct arena *arena, struct target *target, struct texts *gone)
{
    size_t kept = 0;
    EACH(table, &target->tables) {
        const struct head *head = &table->head;
        bool is_due = vanished_is_pending(table) && head->state != FACT_NOT_ASKED;
        if (is_due && head->commit.at_ms != 0) {
            table->is_in_doubt = false;
            table->delta_version = (struct maybe_integer){true, head->commit.version};
        }
        if (is_due && head->state == FACT_UNAVAILABLE)
            target_warn(arena, target, "freshness_unknown",
                        text_format(arena,
                                    "%s was failing and is taken to have been dropped, which "
                                    "OneLake cannot confirm: %s",
                                    table->name, head->trouble));
        if (is_due && head->commit.at_ms == 0)
            LIST_ADD(arena, gone, table->name);
        else
            target->tables.items[kept++] = *table;
    }
    target->tables.count = kept;
}
