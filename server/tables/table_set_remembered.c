/* Matching a listing of folders with the tables that earlier jobs have seen. */
#include <stdlib.h>

#include "lakesync/tables/table_set.h"

struct remembered_folder {
    const char *path;
    const struct table_history *history;
};

struct remembered_folders {
    LIST_OF(struct remembered_folder); /* A name_index. */
};

static const char *path_of(struct arena *arena, struct table_name folder)
{
    return text_format(arena, "%s/%s", text_or(folder.schema, ""), folder.name);
}

static struct remembered_folders index_folders(struct arena *arena,
                                               const struct table_histories *histories)
{
    struct remembered_folders folders = {0};
    EACH(history, histories)
        if (history->head.folder.name)
            LIST_ADD(arena, &folders,
                     (struct remembered_folder){path_of(arena, history->head.folder), history});
    if (folders.count > 1)
        qsort(folders.items, folders.count, sizeof *folders.items, name_index_compare);
    return folders;
}

/* Gives the table's history, or NULL. */
static const struct table_history *match(struct arena *arena, struct table_facts *facts,
                                         const struct table_layout *layout,
                                         const struct table_histories *histories,
                                         const struct remembered_folders *folders)
{
    const struct table_history *history =
        table_key_find(&facts->key, layout, NAME_INDEX(histories), CASE_EXACT);
    if (history || !facts->delta.head.folder.name)
        return history;
    const struct remembered_folder *folder =
        name_index_find(NAME_INDEX(folders), path_of(arena, facts->delta.head.folder));
    if (!folder)
        return NULL;
    struct table_key key = table_key_of_name(arena, folder->history->name, layout);
    facts->key.name = key.name;
    facts->key.parts = key.parts;
    return folder->history;
}

static struct judged_table without_folder(struct table_key key, const struct table_history *history,
                                          const struct texts *unlisted, int64_t after_refresh)
{
    struct head head = {.state = FACT_KNOWN};
    if (texts_contain(unlisted, text_or(history->head.folder.schema, key.parts.schema)))
        head = (struct head){.state = FACT_UNAVAILABLE, .trouble = "its schema cannot be listed"};
    return (struct judged_table){{key, .delta = {head, after_refresh}, .history = history},
                                 {NEED_REFRESH}};
}

void table_set_take_remembered(struct arena *arena, struct table_set *set,
                               const struct table_histories *histories,
                               const struct texts *unlisted, int64_t after_refresh,
                               enum table_growth growth)
{
    struct remembered_folders folders = index_folders(arena, histories);
    bool *is_taken = arena_alloc(arena, histories->count * sizeof(bool));
    EACH(table, set) {
        const struct table_history *history =
            match(arena, &table->facts, &set->layout, histories, &folders);
        if (history)
            is_taken[history - histories->items] = true;
    }
    EACH(history, histories)
        if (growth == TABLES_OPEN && !is_taken[history - histories->items] &&
            table_history_shows_table(history))
            LIST_ADD(arena, set,
                     without_folder(table_key_of_name(arena, history->name, &set->layout), history,
                                    unlisted, after_refresh));
}
