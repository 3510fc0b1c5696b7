#include "lakesync/tables/schema.h"

#include <stdlib.h>
#include <string.h>

#include "lakesync/base/encoding.h"
#include "lakesync/tables/table_key.h"

enum { NAME_LENGTH_MAX = 128, NAMED_IN_MESSAGE_MAX = 5, DIGEST_SIZE = 15 };

static const struct field column_fields[] = {
    FIELD("name", struct column, name),
    FIELD("type", struct column, type),
};
static const struct shape column_shape = SHAPE(struct column, column_fields);

static const struct field fields[] = {
    {"state", FIELD_ENUM, offsetof(struct table_schema, state), .names = fact_state_names},
    FIELD("trouble", struct table_schema, trouble),
    FIELD("version", struct table_schema, version),
    FIELD("etag", struct table_schema, etag),
    {"dropped", FIELD_LIST, offsetof(struct table_schema, dropped), &column_shape},
    FIELD("dropped_count", struct table_schema, dropped_count),
    FIELD("mapping_mode", struct table_schema, mapping_mode),
    FIELD("has_variant", struct table_schema, has_variant),
    FIELD("features", struct table_schema, features),
    FIELD("digest", struct table_schema, digest),
    FIELD("columns_etag", struct table_schema, columns_etag),
};
const struct shape table_schema_shape = SHAPE(struct table_schema, fields);

/* Microsoft's map of Delta types to SQL types: learn.microsoft.com/fabric/data-warehouse/data-types
 */
bool column_is_supported(const struct column *column)
{
    static const char *const types[] = {"boolean",   "byte",   "short",  "integer",
                                        "long",      "float",  "double", "date",
                                        "timestamp", "string", "binary", NULL};
    return text_index(types, column->type) >= 0 || text_starts_with(column->type, "decimal") ||
           text_starts_with(column->type, "varchar") || text_starts_with(column->type, "char");
}

/* What the endpoint does with a name longer than SQL allows is not known, so it is not awaited. */
static bool is_expected(const struct column *column)
{
    return column_is_supported(column) && utf8_length(column->name) <= NAME_LENGTH_MAX;
}

static struct texts sorted(struct arena *arena, const struct texts *names)
{
    struct texts copy = {arena_copy(arena, names->items, names->count * sizeof *names->items),
                         names->count, names->count};
    qsort(copy.items, copy.count, sizeof *copy.items, name_index_compare);
    return copy;
}

const char *column_names_digest(struct arena *arena, const struct texts *names)
{
    struct arena *scratch = arena_new();
    struct texts in_order = sorted(scratch, names);
    struct buffer all = {.arena = scratch};
    EACH(name, &in_order)
        buffer_format(&all, "%zu:%s", strlen(*name), *name);
    struct bytes digest = sha256(scratch, bytes_of(buffer_text(&all)));
    const char *text = base64url_encode(arena, (struct bytes){digest.data, DIGEST_SIZE});
    arena_free(scratch);
    return text;
}

static void take_metadata(struct arena *arena, struct table_schema *schema,
                          const struct table_definition *definition)
{
    struct arena *scratch = arena_new();
    struct texts expected = {0};
    schema->dropped = (struct columns){0};
    schema->dropped_count = 0;
    EACH(column, &definition->columns) {
        if (is_expected(column))
            LIST_ADD(scratch, &expected, column->name);
        else if (!column_is_supported(column) && schema->dropped_count++ < DROPPED_COLUMNS_KEPT_MAX)
            LIST_ADD(arena, &schema->dropped,
                     (struct column){text_clip(arena, column->name, KIB / 2),
                                     text_clip(arena, column->type, NAME_LENGTH_MAX)});
    }
    schema->mapping_mode = text_copy(arena, definition->mapping_mode);
    schema->has_variant = definition->has_variant;
    schema->digest = column_names_digest(arena, &expected);
    schema->columns_etag = schema->etag;
    arena_free(scratch);
}

struct table_schema table_schema_of(struct arena *arena, const struct table_definition *definition,
                                    const struct head *head, const struct table_schema *known)
{
    if (definition->state != FACT_KNOWN)
        return (struct table_schema){definition->state, text_copy(arena, definition->trouble)};
    struct table_schema schema = known ? *known : (struct table_schema){FACT_KNOWN};
    schema.version = head->commit.version;
    schema.etag = head->etag;
    if (definition->has_metadata)
        take_metadata(arena, &schema, definition);
    if (definition->has_protocol) {
        schema.features = (struct texts){0};
        EACH(feature, &definition->features)
            LIST_ADD(arena, &schema.features, text_copy(arena, *feature));
    }
    return schema;
}

static void name_some(struct buffer *out, const char *verb, const struct texts *names)
{
    if (names->count == 0)
        return;
    buffer_format(out, "%s %s the column%s", out->size > 0 ? ", and" : "the SQL endpoint", verb,
                  names->count > 1 ? "s" : "");
    for (size_t i = 0; i < names->count && i < NAMED_IN_MESSAGE_MAX; i++)
        buffer_format(out, "%s %s", i > 0 ? "," : "", names->items[i]);
    if (names->count > NAMED_IN_MESSAGE_MAX)
        buffer_format(out, " and %zu more", names->count - NAMED_IN_MESSAGE_MAX);
}

const char *columns_describe_difference(struct arena *arena, const struct columns *columns,
                                        const struct texts *shown)
{
    struct arena *scratch = arena_new();
    struct texts in_sql = sorted(scratch, shown);
    struct texts in_delta = {0};
    struct texts lacking = {0};
    struct texts left_over = {0};
    bool has_long_name = false;
    EACH(column, columns) {
        LIST_ADD(scratch, &in_delta, column->name);
        has_long_name = has_long_name || utf8_length(column->name) > NAME_LENGTH_MAX;
        if (is_expected(column) && !name_index_find(NAME_INDEX(&in_sql), column->name))
            LIST_ADD(scratch, &lacking, column->name);
    }
    in_delta = sorted(scratch, &in_delta);
    EACH(name, &in_sql)
        if (!name_index_find(NAME_INDEX(&in_delta), *name) &&
            !(has_long_name && utf8_length(*name) == NAME_LENGTH_MAX))
            LIST_ADD(scratch, &left_over, *name);
    struct buffer text = {.arena = arena};
    name_some(&text, "lacks", &lacking);
    name_some(&text, "still has", &left_over);
    arena_free(scratch);
    return text.data;
}
