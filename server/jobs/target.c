#include "lakesync/jobs/target.h"

#include <string.h>

enum { ATTEMPTS_MAX = 10, WARNINGS_MAX = 20 };

bool status_is_final(enum status status)
{
    return status >= STATUS_SUCCEEDED;
}

const char *target_label(const struct target *target)
{
    return text_or(target->ref.name, target->spec.item);
}

bool workspace_is_allowed(const struct texts *allowed, const char *workspace_id)
{
    return allowed->count == 0 || texts_contain(allowed, workspace_id);
}

void target_resolve(struct arena *arena, struct target *target, const struct endpoint_ref *ref)
{
    bool goes_on =
        target->progress.has_begun && text_equal(target->ref.sql_endpoint_id, ref->sql_endpoint_id);
    target->ref = *ref;
    target->is_resolved = true;
    if (goes_on)
        return;
    target->progress = (struct target_progress){
        .has_begun = true, .covers_all_tables = target->spec.tables.count == 0};
    target->findings = (struct findings){0};
    target->tables = table_set_new(arena, endpoint_layout(ref), &target->spec.tables,
                                   target->spec.create_test_tables);
}

void target_warn(struct arena *arena, struct target *target, const char *code, const char *message)
{
    if (target->warnings.count < WARNINGS_MAX)
        LIST_ADD(arena, &target->warnings, (struct problem){code, message});
}

void target_add_attempt(struct arena *arena, struct target *target, struct attempt attempt)
{
    struct attempts *attempts = &target->attempts;
    if (attempts->count == ATTEMPTS_MAX)
        memmove(attempts->items, attempts->items + 1, --attempts->count * sizeof attempt);
    LIST_ADD(arena, attempts, attempt);
}

void target_keep_outline(struct target *target)
{
    target->spec.tables = target->spec.ignore_tables = (struct table_names){0};
    target->tables = (struct table_set){0};
    if (status_is_final(target->status))
        return;
    target->results = (struct table_results){0};
    target->findings = (struct findings){0};
}
