#include "lakesync/onelake/folder_notes.h"

#include <string.h>

enum {
    CONVERSION_LOG_SIZE_MAX = 16 * 1024,
    CONVERSION_ERROR_SIZE_MAX = 400,
    ENTRIES_MAX = 200,
    SUBFOLDERS_MAX = 20,
};

/* The value in a line such as "Status:    Failed", or NULL. */
static const char *find_field(struct arena *arena, const struct texts *lines, const char *name)
{
    EACH(line, lines)
        if (text_matches(text_format(arena, "%s:*", name), *line))
            return text_trim(arena, *line + strlen(name) + 1);
    return NULL;
}

static const char *parse_conversion_error(struct arena *arena, struct bytes content)
{
    const char *text = arena_copy(arena, content.data, content.size);
    text += text_starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
    struct texts lines = text_split(arena, text, '\n');
    if (!text_equal_nocase(find_field(arena, &lines, "Status"), "Failed"))
        return NULL;
    char *error = arena_alloc(arena, CONVERSION_ERROR_SIZE_MAX);
    text_store(error, CONVERSION_ERROR_SIZE_MAX,
               text_or(find_field(arena, &lines, "Error Details"),
                       text_or(find_field(arena, &lines, "Error Code"), "no reason is given")));
    return error;
}

/* False for a fault other than a refusal. What is absent hides nothing. */
static bool note_refusal(struct arena *arena, struct folder_notes *notes, const struct error *err)
{
    if (storage_is_refused(err) && !storage_is_absent(err))
        notes->trouble = text_copy(arena, err->message);
    return storage_is_refused(err);
}

static bool read_conversion_error(const struct onelake *onelake, struct arena *arena,
                                  struct table_name folder, struct folder_notes *notes,
                                  struct error *err)
{
    const char *path = storage_path(arena, delta_log_path(arena, folder), CONVERSION_LOG_FILE);
    struct file_range range;
    if (!storage_get_range(onelake, arena, path, 0, CONVERSION_LOG_SIZE_MAX, &range, err))
        return note_refusal(arena, notes, err);
    notes->conversion_error = parse_conversion_error(arena, range.content);
    return true;
}

struct subfolders {
    struct arena *arena;
    struct texts names;
};

static void add_subfolder(const struct entry *entry, void *context)
{
    struct subfolders *found = context;
    if ((entry->is_folder || entry->is_shortcut) && found->names.count < SUBFOLDERS_MAX &&
        !text_equal(entry->name, DELTA_LOG_FOLDER))
        LIST_ADD(found->arena, &found->names, text_copy(found->arena, entry->name));
}

static bool find_nested_tables(const struct onelake *onelake, struct arena *arena,
                               struct table_name folder, struct folder_notes *notes,
                               struct error *err)
{
    struct subfolders found = {arena};
    bool has_more = false;
    if (!storage_list_some(onelake, storage_table_path(arena, folder), ENTRIES_MAX, add_subfolder,
                           &found, &has_more, err))
        return note_refusal(arena, notes, err);
    EACH(name, &found.names) {
        if (delta_log_probe(onelake, arena, (struct table_name){folder.name, *name}, err))
            LIST_ADD(arena, &notes->nested_tables, *name);
        else if (!note_refusal(arena, notes, err))
            return false;
    }
    return true;
}

bool folder_notes_read(const struct onelake *onelake, struct arena *arena, struct table_name folder,
                       const struct delta_head *head, const struct folder_notes **out,
                       struct error *err)
{
    struct folder_notes notes = {head->multi_part_checkpoint, head->v2_checkpoint};
    if (head->has_conversion_log && !read_conversion_error(onelake, arena, folder, &notes, err))
        return false;
    if (!head->has_files && !folder.schema &&
        !find_nested_tables(onelake, arena, folder, &notes, err))
        return false;
    bool has_notes = notes.multi_part_checkpoint || notes.v2_checkpoint || notes.conversion_error ||
                     notes.nested_tables.count > 0 || notes.trouble;
    *out = has_notes ? arena_copy(arena, &notes, sizeof notes) : NULL;
    return true;
}

const struct folder_notes *folder_notes_copy(struct arena *arena, const struct folder_notes *notes)
{
    if (!notes)
        return NULL;
    struct folder_notes copy = {
        text_copy(arena, notes->multi_part_checkpoint), text_copy(arena, notes->v2_checkpoint),
        text_copy(arena, notes->conversion_error), .trouble = text_copy(arena, notes->trouble)};
    EACH(name, &notes->nested_tables)
        LIST_ADD(arena, &copy.nested_tables, text_copy(arena, *name));
    return arena_copy(arena, &copy, sizeof copy);
}
