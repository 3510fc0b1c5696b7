#include "lakesync/fabric/catalog.h"

#include "lakesync/base/id.h"

enum { NEAR_NAMES_MAX = 3 };

struct item item_copy(struct arena *arena, const struct item *item)
{
    return (struct item){
        .id = text_copy(arena, item->id),
        .name = text_copy(arena, item->name),
        .type = text_copy(arena, item->type),
        .provisioning = item->provisioning,
        .sql_endpoint_id = text_copy(arena, item->sql_endpoint_id),
        .default_schema = text_copy(arena, item->default_schema),
    };
}

/* Returns the last item with this id or name, and adds "ID (TYPE)" of each to `out_matches`. */
static const struct item *match(struct arena *arena, const struct items *items, const char *wanted,
                                bool (*equal)(const char *, const char *),
                                struct texts *out_matches)
{
    const struct item *found = NULL;
    bool by_id = guid_is_valid(wanted);
    EACH(item, items) {
        if (equal(by_id ? item->id : item->name, wanted) &&
            !(found && text_equal(found->id, item->id))) {
            found = item;
            LIST_ADD(arena, out_matches, text_format(arena, "%s (%s)", item->id, item->type));
        }
    }
    return found;
}

const struct item *catalog_pick(struct arena *arena, const struct items *items, const char *wanted,
                                const char *noun, enum error_code not_found, struct error *err)
{
    struct texts matches = {0};
    const struct item *found = match(arena, items, wanted, text_equal, &matches);
    if (!found)
        found = match(arena, items, wanted, text_equal_nocase, &matches);
    if (matches.count == 1)
        return found;
    if (matches.count > 1) {
        error_format(err, ERROR_AMBIGUOUS_NAME, "more than one %s is named \"%s\": %s", noun,
                     wanted, texts_join(arena, &matches, ", "));
        return NULL;
    }
    struct texts names = {0};
    EACH(item, items)
        LIST_ADD(arena, &names, item->name);
    struct texts near =
        texts_nearest(arena, &names, wanted, guid_is_valid(wanted) ? 0 : NEAR_NAMES_MAX);
    error_format(err, not_found, "found no %s \"%s\"%s%s", noun, wanted,
                 near.count > 0 ? "; the nearest names are " : "", texts_join(arena, &near, ", "));
    return NULL;
}
