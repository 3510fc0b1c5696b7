#include "lakesync/fabric/catalog.h"

#include "lakesync/base/id.h"
#include "lakesync/base/names.h"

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

/* From the strictest to the loosest. Each takes in the one before. */
enum likeness { SAME_BYTES, SAME_LETTERS, SAME_BUT_FOR_CASE };

static bool is_alike(struct arena *arena, const char *a, const char *b, enum likeness likeness)
{
    if (likeness == SAME_BYTES)
        return text_equal(a, b);
    a = name_compose(arena, a);
    b = name_compose(arena, b);
    return likeness == SAME_LETTERS ? text_equal(a, b) : text_equal_nocase(a, b);
}

/* Returns the last item with this id or name, and adds "ID (TYPE)" of each to `out_matches`. */
static const struct item *match(struct arena *arena, const struct items *items, const char *wanted,
                                enum likeness likeness, struct texts *out_matches)
{
    const struct item *found = NULL;
    bool by_id = guid_is_valid(wanted);
    EACH(item, items) {
        if (is_alike(arena, by_id ? item->id : item->name, wanted, likeness) &&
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
    const struct item *found = NULL;
    for (enum likeness likeness = SAME_BYTES; !found && likeness <= SAME_BUT_FOR_CASE; likeness++)
        found = match(arena, items, wanted, likeness, &matches);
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
        guid_is_valid(wanted) ? (struct texts){0} : names_nearest(arena, &names, wanted);
    error_format(err, not_found, "found no %s \"%s\"%s", noun, wanted, names_suggest(arena, &near));
    return NULL;
}
