#include "lakesync/worker/find_misplaced.h"

#include "lakesync/jobs/target_findings.h"

enum { FOLDERS_READ_MAX = 20 };

/* Whether a named table that has no folder would lie in this one, if the item had schemas. */
static bool may_hold_named_table(const struct target *target, const char *folder)
{
    EACH(table, &target->tables) {
        const struct table_facts *facts = &table->facts;
        if (facts->is_named && !facts->delta.head.folder.name &&
            text_equal_nocase(text_or(facts->key.parts.schema, FALLBACK_SCHEMA), folder))
            return true;
    }
    return false;
}

bool find_misplaced(struct delta_reader *reader, struct target *target,
                    const struct folder_listing *listing, struct error *err)
{
    struct arena *arena = reader->arena;
    struct heads parents = {0};
    if (target->tables.layout.schemas == SCHEMAS_OFF && target->spec.tables.count > 0)
        EACH(head, &listing->folders)
            if (parents.count < FOLDERS_READ_MAX && may_hold_named_table(target, head->folder.name))
                LIST_ADD(arena, &parents, (struct head){head->folder});
    if (parents.count > 0 &&
        !onelake_read_heads(&reader->onelake, arena, &parents, parents.count, err))
        return false;
    EACH(parent, &parents)
        target_add_nested(arena, target, parent);
    EACH(name, &listing->misplaced)
        target_add_misplaced(arena, target, (struct table_name){.name = *name});
    return true;
}
