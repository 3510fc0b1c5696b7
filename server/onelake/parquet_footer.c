/* Finds the wanted columns in a Parquet footer. A long footer is read a part at a time. */
#include <string.h>

#include "lakesync/onelake/parquet_reader.h"

enum {
    MAGIC_SIZE = 4,
    TRAILER_SIZE = 4 + MAGIC_SIZE,
    TAIL_SIZE = 128 * KIB,
    WINDOW_SIZE = 512 * KIB,
    FOOTER_SIZE_MAX = 64 * MIB,
    SCHEMA_DEPTH_MAX = 128,
};

/* Thrift field ids. */
enum { FILE_SCHEMA = 2, FILE_ROW_GROUPS = 4, ROW_GROUP_COLUMNS = 1 };
enum { ELEMENT_TYPE = 1, ELEMENT_REPETITION = 3, ELEMENT_NAME = 4, ELEMENT_CHILDREN = 5 };
enum { CHUNK_METADATA = 3, STATISTICS_NULL_COUNT = 3 };
enum {
    METADATA_CODEC = 4,
    METADATA_VALUE_COUNT = 5,
    METADATA_SIZE = 7,
    METADATA_DATA_OFFSET = 9,
    METADATA_DICTIONARY_OFFSET = 11,
    METADATA_STATISTICS = 12,
};

enum repetition { REQUIRED, OPTIONAL, REPEATED };

struct element {
    char name[32]; /* Empty if it is longer than any that is wanted. */
    int64_t type;
    int64_t repetition;
    int64_t children;
};

/* Where in the schema an element stands. */
struct path {
    int depth;
    const char *parent;
    struct parquet_member *member;
    struct parquet_levels levels;
};

static bool damaged(struct parquet_footer *footer)
{
    return parquet_refuse(footer->file, "its footer is damaged");
}

static bool refill(void *self, size_t size, struct bytes *rest)
{
    struct parquet_footer *footer = self;
    int64_t offset = footer->window_end - (int64_t)rest->size;
    if (size > (size_t)(footer->end - offset))
        return false;
    footer->window_end = min_i64(footer->end, offset + max_i64((int64_t)size, WINDOW_SIZE));
    arena_free(footer->window);
    footer->window = arena_new();
    return parquet_fetch(footer->file, footer->window, offset, footer->window_end - offset, rest);
}

static bool find_footer(struct parquet_footer *footer)
{
    struct parquet_file *file = footer->file;
    int64_t size = file->source->size;
    if (size < MAGIC_SIZE + TRAILER_SIZE)
        return parquet_refuse(file, "it is too short to be a Parquet file");
    struct bytes tail = {0};
    int64_t tail_size = min_i64(size, TAIL_SIZE);
    if (!parquet_fetch(file, file->arena, size - tail_size, tail_size, &tail))
        return false;
    file->tail = tail;

    struct cursor trailer = {{tail.data + tail.size - TRAILER_SIZE, TRAILER_SIZE}};
    int64_t footer_size = cursor_fixed(&trailer, 4);
    if (memcmp(trailer.rest.data, "PARE", MAGIC_SIZE) == 0)
        return parquet_refuse(file, "it is encrypted");
    if (memcmp(trailer.rest.data, "PAR1", MAGIC_SIZE) != 0)
        return parquet_refuse(file, "it does not end as a Parquet file does");
    if (footer_size > FOOTER_SIZE_MAX)
        return parquet_refuse(file, "its footer is over %zu MiB", FOOTER_SIZE_MAX / MIB);
    footer->end = size - TRAILER_SIZE;
    footer->window_end = footer->end - footer_size;
    footer->cursor = (struct cursor){.refill = refill, .self = footer};
    return footer->window_end >= MAGIC_SIZE || damaged(footer);
}

static struct element read_element(struct cursor *cursor)
{
    struct element element = {.type = -1};
    for (struct thrift_field field = {0}; thrift_next(cursor, &field);) {
        if (field.id == ELEMENT_TYPE) {
            element.type = thrift_integer(cursor, field);
        } else if (field.id == ELEMENT_REPETITION) {
            element.repetition = thrift_integer(cursor, field);
        } else if (field.id == ELEMENT_CHILDREN) {
            element.children = thrift_integer(cursor, field);
        } else if (field.id == ELEMENT_NAME) {
            struct bytes name = thrift_binary(cursor, field);
            memcpy(element.name, name.data, name.size < sizeof element.name ? name.size : 0);
        } else {
            thrift_skip(cursor, field);
        }
    }
    return element;
}

static struct parquet_member *find_member(struct parquet_footer *footer, const char *parent,
                                          const char *name)
{
    for (size_t i = 0; i < footer->member_count; i++) {
        struct parquet_member *member = &footer->members[i];
        if (text_equal(member->parent, parent) && text_equal(member->name, name))
            return member;
    }
    return NULL;
}

/* Levels alone tell the layouts of lists and maps apart, so their inner names do not matter. */
static struct path descend(struct parquet_footer *footer, struct path path,
                           const struct element *element)
{
    struct parquet_levels *levels = &path.levels;
    if (++path.depth == 1)
        return path; /* The root has no level. */
    levels->value += element->repetition != REQUIRED;
    if (element->repetition == REPEATED) {
        levels->repetition_max++;
        levels->element = levels->value;
    }
    if (path.depth == 2) {
        path.parent = element->name;
        levels->parent = levels->value;
    } else if (path.depth == 3) {
        path.member = find_member(footer, path.parent, element->name);
        levels->member = levels->parent + (element->repetition == OPTIONAL);
    }
    return path;
}

/* Reads an element and those under it, which follow it. `left` counts down the elements. */
static bool read_schema(struct parquet_footer *footer, struct path path, uint64_t *left)
{
    if (path.depth >= SCHEMA_DEPTH_MAX)
        return parquet_refuse(footer->file, "its schema is over %d levels deep", SCHEMA_DEPTH_MAX);
    struct element element = read_element(&footer->cursor);
    if (footer->cursor.has_failed || (*left)-- == 0)
        return damaged(footer);
    path = descend(footer, path, &element);
    for (int64_t i = 0; i < element.children; i++)
        if (!read_schema(footer, path, left))
            return false;
    if (element.children > 0 || element.type < 0)
        return true;

    struct parquet_column column = {footer->column_count++, element.type, path.levels};
    struct parquet_member *member = path.member;
    if (member && ++member->column_count <= COUNT_OF(member->columns))
        member->columns[member->column_count - 1] = column;
    return true;
}

bool parquet_footer_open(struct parquet_footer *footer)
{
    if (!find_footer(footer))
        return false;
    struct cursor *cursor = &footer->cursor;
    bool has_schema = false;
    for (struct thrift_field field = {0}; thrift_next(cursor, &field);) {
        if (field.id == FILE_SCHEMA && !has_schema) {
            uint64_t left = thrift_list(cursor, field);
            has_schema = read_schema(footer, (struct path){0}, &left) && left == 0;
            if (!has_schema)
                break;
        } else if (field.id == FILE_ROW_GROUPS) {
            footer->row_groups_left = thrift_list(cursor, field);
            return (has_schema && !cursor->has_failed) || damaged(footer);
        } else {
            thrift_skip(cursor, field);
        }
    }
    return damaged(footer);
}

static struct parquet_chunk read_chunk_metadata(struct cursor *cursor)
{
    int64_t numbers[METADATA_DICTIONARY_OFFSET + 1] = {[METADATA_VALUE_COUNT] = -1};
    int64_t statistics[STATISTICS_NULL_COUNT + 1] = {[STATISTICS_NULL_COUNT] = -1};
    for (struct thrift_field field = {0}; thrift_next(cursor, &field);) {
        if (field.id == METADATA_STATISTICS)
            thrift_integers(cursor, field, statistics, COUNT_OF(statistics));
        else if (field.id == METADATA_CODEC || field.id == METADATA_VALUE_COUNT ||
                 field.id == METADATA_SIZE || field.id == METADATA_DATA_OFFSET ||
                 field.id == METADATA_DICTIONARY_OFFSET)
            numbers[field.id] = thrift_integer(cursor, field);
        else
            thrift_skip(cursor, field);
    }
    /* Writers give 0 as the offset of a page that they did not write. */
    int64_t data = numbers[METADATA_DATA_OFFSET];
    int64_t dictionary = numbers[METADATA_DICTIONARY_OFFSET];
    return (struct parquet_chunk){
        .offset = dictionary > 0 && (dictionary < data || data == 0) ? dictionary : data,
        .size = numbers[METADATA_SIZE],
        .codec = numbers[METADATA_CODEC],
        .value_count = numbers[METADATA_VALUE_COUNT],
        .null_count = statistics[STATISTICS_NULL_COUNT],
    };
}

static void read_chunk(struct parquet_footer *footer, uint64_t index)
{
    struct cursor *cursor = &footer->cursor;
    struct parquet_chunk chunk = {.value_count = -1};
    for (struct thrift_field field = {0}; thrift_next(cursor, &field);) {
        if (field.id == CHUNK_METADATA) {
            thrift_enter(cursor, field);
            chunk = read_chunk_metadata(cursor);
        } else {
            thrift_skip(cursor, field);
        }
    }
    for (size_t i = 0; i < footer->member_count; i++) {
        struct parquet_member *member = &footer->members[i];
        for (size_t k = 0; k < member->column_count && k < COUNT_OF(member->columns); k++)
            if (member->columns[k].index == index)
                member->columns[k].chunk = chunk;
    }
}

bool parquet_footer_next_row_group(struct parquet_footer *footer)
{
    struct cursor *cursor = &footer->cursor;
    uint64_t count = 0;
    footer->row_groups_left--;
    for (struct thrift_field field = {0}; thrift_next(cursor, &field);) {
        if (field.id == ROW_GROUP_COLUMNS) {
            count = thrift_list(cursor, field);
            for (uint64_t index = 0; index < count && !cursor->has_failed; index++)
                read_chunk(footer, index);
        } else {
            thrift_skip(cursor, field);
        }
    }
    return (!cursor->has_failed && count == footer->column_count) || damaged(footer);
}

void parquet_footer_close(struct parquet_footer *footer)
{
    arena_free(footer->window);
}
