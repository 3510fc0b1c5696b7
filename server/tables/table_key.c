#include "lakesync/tables/table_key.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "lakesync/base/names.h"

/* Longer than two names that Fabric can have, in any script. */
enum { QUALIFIED_SIZE_MAX = 2304 };

struct table_key table_key_of_parts(struct arena *arena, struct table_name parts,
                                    const struct table_layout *layout)
{
    return (struct table_key){table_name_format(arena, parts, layout->default_schema), parts};
}

struct table_key table_key_of_name(struct arena *arena, const char *name,
                                   const struct table_layout *layout)
{
    const char *dot = strchr(name, '.');
    if (!dot || layout->schemas == SCHEMAS_OFF)
        return (struct table_key){name, {.name = name}};
    if (layout->schemas == SCHEMAS_UNKNOWN || strchr(dot + 1, '.'))
        return (struct table_key){name};
    return (struct table_key){name, {arena_copy(arena, name, (size_t)(dot - name)), dot + 1}};
}

struct table_name table_key_folder(const struct table_key *key, const struct table_layout *layout)
{
    if (key->parts.name && layout->schemas == SCHEMAS_ON)
        return table_name_qualify(key->parts, layout->default_schema);
    if (layout->schemas == SCHEMAS_OFF && table_name_is_in_default_schema(key->parts, NULL))
        return (struct table_name){.name = key->parts.name};
    return (struct table_name){0};
}

/* The names that a table goes by: with its schema, and bare if that is the default one. */
struct spellings {
    char qualified[QUALIFIED_SIZE_MAX];
    const char *names[3]; /* Up to a NULL. */
};

static void spell(struct table_name parts, const struct table_layout *layout, struct spellings *out)
{
    const char *schema = table_name_qualify(parts, layout->default_schema).schema;
    (void)snprintf(out->qualified, sizeof out->qualified, "%s.%s", schema, parts.name);
    /* Where there are schemas, a bare a.b would be taken for the table b of the schema a. */
    bool reads_as_qualified =
        strchr(parts.name, '.') &&
        (layout->schemas == SCHEMAS_ON || (layout->schemas == SCHEMAS_UNKNOWN && parts.schema));
    bool may_be_bare =
        table_name_is_in_default_schema(parts, layout->default_schema) && !reads_as_qualified;
    out->names[0] = out->qualified;
    out->names[1] = may_be_bare ? parts.name : NULL;
    out->names[2] = NULL;
}

static const char *const *item_at(struct name_index index, size_t position)
{
    return (const void *)((const char *)index.items + position * index.item_size);
}

int name_index_compare(const void *left, const void *right)
{
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    int order = strcasecmp(a, b);
    return order != 0 ? order : strcmp(a, b);
}

struct name_index name_index_any_case(struct name_index index, const char *name)
{
    size_t first = 0;
    for (size_t end = index.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (strcasecmp(*item_at(index, middle), name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    size_t count = 0;
    while (first + count < index.count && text_equal_nocase(*item_at(index, first + count), name))
        count++;
    return (struct name_index){count > 0 ? item_at(index, first) : NULL, count, index.item_size};
}

struct name_index name_index_other_form(struct name_index index, const char *name)
{
    struct arena *scratch = arena_new();
    const char *other = name_other_form(scratch, name);
    struct name_index found = other ? name_index_any_case(index, other) : (struct name_index){0};
    arena_free(scratch);
    return found;
}

size_t name_index_count_alike(struct name_index index, const char *name)
{
    return name_index_any_case(index, name).count + name_index_other_form(index, name).count;
}

const void *name_index_find(struct name_index index, const char *name)
{
    struct name_index twins = name_index_any_case(index, name);
    for (size_t i = 0; i < twins.count; i++)
        if (text_equal(*item_at(twins, i), name))
            return item_at(twins, i);
    return NULL;
}

const void *table_key_find(const struct table_key *key, const struct table_layout *layout,
                           struct name_index index, enum case_rule rule)
{
    if (index.count == 0)
        return NULL;
    struct spellings spellings;
    const char *const as_given[] = {key->name, NULL};
    if (key->parts.name)
        spell(key->parts, layout, &spellings);
    const char *const *names = key->parts.name ? spellings.names : as_given;
    for (const char *const *name = names; *name; name++) {
        const void *found = name_index_find(index, *name);
        if (found)
            return found;
    }
    for (const char *const *name = names; *name && rule == CASE_ANY && !key->has_case_twin;
         name++) {
        struct name_index twins = name_index_any_case(index, *name);
        if (twins.count == 0)
            twins = name_index_other_form(index, *name);
        if (twins.count == 1)
            return twins.items;
    }
    return NULL;
}

struct table_patterns table_patterns_of(struct arena *arena, const struct table_names *names,
                                        const struct table_layout *layout)
{
    struct table_patterns patterns = {0};
    EACH(parts, names) {
        struct spellings spellings;
        spell(*parts, layout, &spellings);
        bool is_open = !parts->schema && parts->name[0] == '*';
        for (const char *const *name = spellings.names; *name; name++) {
            struct table_pattern pattern = {text_copy(arena, *name), is_open || strchr(*name, '.')};
            LIST_ADD(arena, &patterns, pattern);
            pattern.text = name_other_form(arena, *name);
            pattern.is_other_form = true;
            if (pattern.text)
                LIST_ADD(arena, &patterns, pattern);
        }
    }
    return patterns;
}

bool table_patterns_match(const struct table_patterns *patterns, const struct table_key *key)
{
    EACH(pattern, patterns) {
        const char *text = pattern->text;
        if ((pattern->spans_schemas || !strchr(key->name, '.')) && text_matches(text, key->name) &&
            (!key->has_case_twin || strchr(text, '*') ||
             (text_equal(text, key->name) && !pattern->is_other_form)))
            return true;
    }
    return false;
}
