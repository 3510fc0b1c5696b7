#include "lakesync/tables/table_name.h"

#include <string.h>

enum { PART_LENGTH_MAX = 128 };

const char *const test_table_names[2] = {"test1", "Test2"};

static const struct field fields[] = {
    FIELD("schema", struct table_name, schema),
    FIELD("name", struct table_name, name),
};
const struct shape table_name_shape = SHAPE(struct table_name, fields);

const char *table_name_read_part(struct arena *arena, const char **at)
{
    *at += strspn(*at, " ");
    if (**at != '[') {
        size_t size = strcspn(*at, ".[]");
        *at += size;
        return text_trim(arena, arena_copy(arena, *at - size, size));
    }
    struct buffer part = {.arena = arena};
    for (++*at; **at && (**at != ']' || (*at)[1] == ']'); *at += **at == ']' ? 2 : 1)
        buffer_add(&part, *at, 1);
    if (!**at)
        return NULL;
    *at += 1 + strspn(*at + 1, " ");
    return buffer_text(&part);
}

static const char *find_flaw(const char *part)
{
    if (!*part)
        return "has an empty part";
    if (utf8_length(part) > PART_LENGTH_MAX)
        return "has a part longer than 128 characters";
    return text_has_control(part) ? "holds a control character" : NULL;
}

static bool refuse(const char *text, const char *flaw, struct error *err)
{
    error_format(err, ERROR_INVALID_REQUEST, "the table name \"%.200s\" %s", text, flaw);
    err->hint = "Write orders or sales.orders, with a part that holds a dot in brackets: "
                "[my.schema].[orders].";
    return false;
}

bool table_name_check(struct table_name table, const char *text, struct error *err)
{
    const char *flaw = find_flaw(table.name);
    if (!flaw && table.schema)
        flaw = find_flaw(table.schema);
    if (text_equal_nocase(table.schema, "sys") ||
        text_equal_nocase(table.schema, "information_schema"))
        flaw = "is in a system schema, which Fabric does not refresh";
    return !flaw || refuse(text, flaw, err);
}

bool table_name_parse(struct arena *arena, const char *text, struct table_name *out,
                      struct error *err)
{
    const char *at = text;
    *out = (struct table_name){.name = table_name_read_part(arena, &at)};
    if (out->name && *at == '.') {
        at++;
        *out = (struct table_name){.schema = out->name, .name = table_name_read_part(arena, &at)};
    }
    if (!out->name || *at)
        return refuse(text, "is not TABLE or SCHEMA.TABLE", err);
    return table_name_check(*out, text, err);
}

struct table_name table_name_qualify(struct table_name table, const char *default_schema)
{
    table.schema = text_or(table.schema, text_or(default_schema, FALLBACK_SCHEMA));
    return table;
}

bool table_name_is_in_default_schema(struct table_name table, const char *default_schema)
{
    return !table.schema ||
           text_equal_nocase(table.schema, text_or(default_schema, FALLBACK_SCHEMA));
}

const char *table_name_format(struct arena *arena, struct table_name table,
                              const char *default_schema)
{
    if (!default_schema && table_name_is_in_default_schema(table, NULL))
        return table.name;
    return text_format(arena, "%s.%s", table_name_qualify(table, default_schema).schema,
                       table.name);
}

bool table_names_contain(const struct table_names *tables, struct table_name table)
{
    EACH(item, tables)
        if (text_equal(item->name, table.name) && text_equal(item->schema, table.schema))
            return true;
    return false;
}
