/* Turns the columns of a checkpoint's metaData and protocol rows into JSON actions. */
#include "lakesync/onelake/parquet_reader.h"

enum shape { INTEGER, TEXT, LIST, MAP };

/* An action's members stand together. Every such action has the first of them. */
static const struct {
    const char *action;
    const char *name;
    enum shape shape;
} wanted[] = {
    {"metaData", "schemaString", TEXT},        {"metaData", "partitionColumns", LIST},
    {"metaData", "configuration", MAP},        {"protocol", "minReaderVersion", INTEGER},
    {"protocol", "minWriterVersion", INTEGER}, {"protocol", "readerFeatures", LIST},
    {"protocol", "writerFeatures", LIST},
};

enum { METADATA_FIRST = 0, PROTOCOL_FIRST = 3 };

struct action {
    const struct parquet_member *members; /* Matches `wanted`. */
    size_t first;
    size_t end;
    const cJSON *json;
};

/* The part of the file that holds an action's columns in one row group. */
struct span {
    int64_t offset;
    struct bytes bytes;
};

static bool refuse_member(struct parquet_file *file, const struct parquet_member *member,
                          const char *fault)
{
    return parquet_refuse(file, "its column %s.%s %s", member->parent, member->name, fault);
}

static bool has_shape(const struct parquet_member *member, enum shape shape)
{
    if (member->column_count != (shape == MAP ? 2 : 1))
        return false;
    for (size_t i = 0; i < member->column_count; i++) {
        const struct parquet_column *column = &member->columns[i];
        bool repeats = shape == LIST || shape == MAP;
        if (column->type != (shape == INTEGER ? PARQUET_INT32 : PARQUET_BYTE_ARRAY) ||
            column->levels.repetition_max != repeats)
            return false;
    }
    return true;
}

static bool check_schema(struct parquet_file *file, const struct action *action)
{
    const struct parquet_member *first = &action->members[action->first];
    for (size_t i = action->first; i < action->end; i++) {
        const struct parquet_member *member = &action->members[i];
        if (member->column_count > 0 && first->column_count == 0)
            return refuse_member(file, first, "is missing");
        if (member->column_count > 0 && !has_shape(member, wanted[i].shape))
            return refuse_member(file, member, "is not of the type that Delta gives it");
    }
    return true;
}

static bool fetch_span(struct parquet_file *file, struct arena *arena, const struct action *action,
                       struct span *out)
{
    int64_t size = file->source->size;
    int64_t end = 0;
    out->offset = size;
    for (size_t i = action->first; i < action->end; i++) {
        const struct parquet_member *member = &action->members[i];
        for (size_t k = 0; k < member->column_count; k++) {
            const struct parquet_chunk *chunk = &member->columns[k].chunk;
            if (chunk->offset <= 0 || chunk->size <= 0 || chunk->size > size - chunk->offset)
                return refuse_member(file, member, "is encrypted, or lies outside the file");
            out->offset = min_i64(out->offset, chunk->offset);
            end = max_i64(end, chunk->offset + chunk->size);
        }
    }
    return parquet_fetch(file, arena, out->offset, end - out->offset, &out->bytes);
}

static bool read_columns(struct parquet_file *file, struct arena *arena, struct span span,
                         const struct parquet_member *member, struct parquet_entries *out)
{
    for (size_t i = 0; i < member->column_count; i++) {
        const struct parquet_column *column = &member->columns[i];
        struct bytes chunk = {span.bytes.data + (column->chunk.offset - span.offset),
                              (size_t)column->chunk.size};
        if (!parquet_read_column(file, arena, column, chunk, &out[i]))
            return false;
    }
    return true;
}

/* Fills a list from entries[0], or a map from the keys there and the values in entries[1]. */
static bool add_elements(cJSON *json, const struct parquet_member *member,
                         const struct parquet_entries *entries)
{
    bool is_map = cJSON_IsObject(json);
    if (is_map && entries[1].count != entries[0].count)
        return false;
    for (size_t i = 0; i < entries[0].count; i++) {
        const struct parquet_entry *entry = &entries[0].items[i];
        if (entry->level < member->columns[0].levels.element)
            return entries[0].count == 1; /* An empty one has one entry. */
        if (!is_map)
            cJSON_AddItemToArray(json, json_of_text(entry->text));
        else if (entry->text && !cJSON_GetObjectItemCaseSensitive(json, entry->text))
            json_add_text(json, entry->text, entries[1].items[i].text);
        else
            return false;
    }
    return true;
}

/* Adds nothing for a null. False if the entries are not those of one row. */
static bool add_member(cJSON *json, const struct parquet_member *member, enum shape shape,
                       const struct parquet_entries *entries)
{
    if (entries[0].count == 0)
        return false;
    const struct parquet_entry *first = &entries[0].items[0];
    const struct parquet_levels *levels = &member->columns[0].levels;
    if (first->level >= levels->member && shape == LIST)
        return add_elements(cJSON_AddArrayToObject(json, member->name), member, entries);
    if (first->level >= levels->member && shape == MAP)
        return add_elements(cJSON_AddObjectToObject(json, member->name), member, entries);
    if (first->level == levels->value && shape == TEXT)
        json_add_text(json, member->name, first->text);
    if (first->level == levels->value && shape == INTEGER)
        json_add_integer(json, member->name, first->integer);
    return entries[0].count == 1;
}

static bool read_action(struct parquet_file *file, struct arena *scratch, struct action *action)
{
    struct span span = {0};
    if (!fetch_span(file, scratch, action, &span))
        return false;
    cJSON *json = NULL;
    for (size_t i = action->first; i < action->end; i++) {
        const struct parquet_member *member = &action->members[i];
        struct parquet_entries entries[COUNT_OF(member->columns)] = {0};
        if (!read_columns(file, scratch, span, member, entries))
            return false;
        if (i == action->first) {
            if (entries[0].count == 0)
                return true;
            if (entries[0].count > 1)
                return parquet_refuse(file, "it has more than one %s action", member->parent);
            json = json_object(file->arena);
        }
        if (member->column_count > 0 && !add_member(json, member, wanted[i].shape, entries))
            return refuse_member(file, member, "is damaged");
    }
    action->json = json;
    return true;
}

static bool is_sought(const struct action *action)
{
    return !action->json && action->members[action->first].column_count > 0;
}

/* Reads nothing of a row group whose statistics show that it lacks the action. */
static bool search_row_group(struct parquet_file *file, struct action *action)
{
    const struct parquet_chunk *chunk = &action->members[action->first].columns[0].chunk;
    if (!is_sought(action) || chunk->value_count == 0 ||
        (chunk->value_count > 0 && chunk->null_count == chunk->value_count))
        return true;
    struct arena *scratch = arena_new();
    bool ok = read_action(file, scratch, action);
    arena_free(scratch);
    return ok;
}

static bool search(struct parquet_footer *footer, struct action *metadata, struct action *protocol)
{
    struct parquet_file *file = footer->file;
    if (!parquet_footer_open(footer) || !check_schema(file, metadata) ||
        !check_schema(file, protocol))
        return false;
    while (footer->row_groups_left > 0 && (is_sought(metadata) || is_sought(protocol)))
        if (!parquet_footer_next_row_group(footer) || !search_row_group(file, metadata) ||
            !search_row_group(file, protocol))
            return false;
    return true;
}

bool checkpoint_read(struct arena *arena, const struct byte_source *source,
                     struct checkpoint_actions *out, struct error *err)
{
    struct parquet_member members[COUNT_OF(wanted)];
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        members[i] = (struct parquet_member){.parent = wanted[i].action, .name = wanted[i].name};
    struct action metadata = {members, METADATA_FIRST, PROTOCOL_FIRST};
    struct action protocol = {members, PROTOCOL_FIRST, COUNT_OF(wanted)};
    struct parquet_file file = {.source = source, .arena = arena, .err = err};
    struct parquet_footer footer = {&file, members, COUNT_OF(members)};

    if (search(&footer, &metadata, &protocol))
        *out = (struct checkpoint_actions){.metadata = metadata.json, .protocol = protocol.json};
    else
        *out = (struct checkpoint_actions){.trouble = file.trouble};
    parquet_footer_close(&footer);
    return !file.has_source_failed;
}
