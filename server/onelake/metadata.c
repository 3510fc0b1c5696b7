#include "lakesync/onelake/metadata.h"

#include <string.h>

enum { FEATURES_MAX = 100, WORD_SIZE_MAX = 100 };

/* NULL unless it is a list. */
static const cJSON *parse_fields(struct arena *arena, const cJSON *metadata)
{
    struct error ignored;
    const char *text = text_or(json_text(metadata, "schemaString"), "");
    const cJSON *fields = json_get(json_parse(arena, text, strlen(text), &ignored), "fields");
    return cJSON_IsArray(fields) ? fields : NULL;
}

static const char *mapping_mode_of(const cJSON *metadata)
{
    const char *mode = json_text(json_get(metadata, "configuration"), "delta.columnMapping.mode");
    return text_equal_nocase(mode, "name") ? "name" : text_equal_nocase(mode, "id") ? "id" : NULL;
}

/* The JSON parser limits the depth. NOLINTNEXTLINE(misc-no-recursion) */
static bool has_variant(const cJSON *type)
{
    if (!cJSON_IsObject(type))
        return text_equal(cJSON_GetStringValue(type), "variant");
    JSON_EACH(field, json_get(type, "fields"))
        if (has_variant(json_get(field, "type")))
            return true;
    return has_variant(json_get(type, "elementType")) || has_variant(json_get(type, "keyType")) ||
           has_variant(json_get(type, "valueType"));
}

static bool add_columns(struct arena *arena, const cJSON *fields, struct table_definition *out)
{
    JSON_EACH(field, fields) {
        const cJSON *type = json_get(field, "type");
        const char *name = json_text(field, "name");
        const char *kind = text_or(cJSON_GetStringValue(type), json_text(type, "type"));
        if (!name || !kind)
            return false;
        LIST_ADD(arena, &out->columns,
                 (struct column){text_copy(arena, name), text_clip(arena, kind, WORD_SIZE_MAX)});
        out->has_variant = out->has_variant || has_variant(type);
    }
    return fields != NULL;
}

static bool add_features(struct arena *arena, const cJSON *names, struct texts *out)
{
    JSON_EACH(name, names) {
        if (!cJSON_IsString(name) || out->count == FEATURES_MAX)
            return false;
        const char *feature = text_clip(arena, name->valuestring, WORD_SIZE_MAX);
        if (!texts_contain(out, feature))
            LIST_ADD(arena, out, feature);
    }
    return true;
}

struct table_definition metadata_parse(struct arena *arena,
                                       const struct checkpoint_actions *actions)
{
    struct table_definition out = {FACT_KNOWN, .has_metadata = actions->metadata != NULL,
                                   .has_protocol = actions->protocol != NULL,
                                   .mapping_mode = mapping_mode_of(actions->metadata)};
    struct arena *scratch = arena_new();
    const char *trouble = text_copy(arena, actions->trouble);
    if (out.has_metadata && !add_columns(arena, parse_fields(scratch, actions->metadata), &out))
        trouble = "the schema in the Delta log is damaged or nested too deeply";
    if (!add_features(arena, json_get(actions->protocol, "readerFeatures"), &out.features) ||
        !add_features(arena, json_get(actions->protocol, "writerFeatures"), &out.features))
        trouble = "the protocol in the Delta log is damaged or has too many features";
    arena_free(scratch);
    return trouble ? (struct table_definition){FACT_UNAVAILABLE, trouble} : out;
}

static const char *describe_schema(struct arena *arena, const cJSON *metadata)
{
    const cJSON *fields = parse_fields(arena, metadata);
    const cJSON *partitions = json_get(metadata, "partitionColumns");
    if (!fields)
        return NULL;
    return text_format(arena, "%s %s %s", json_print(arena, fields),
                       partitions ? json_print(arena, partitions) : "[]",
                       text_or(mapping_mode_of(metadata), "none"));
}

bool metadata_has_same_schema(const cJSON *a, const cJSON *b)
{
    struct arena *scratch = arena_new();
    bool is_same = text_equal(describe_schema(scratch, a), describe_schema(scratch, b));
    arena_free(scratch);
    return is_same;
}

bool metadata_has_same_features(const cJSON *a, const cJSON *b)
{
    static const char *const members[] = {"minReaderVersion", "minWriterVersion", "readerFeatures",
                                          "writerFeatures"};
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        const cJSON *of_a = json_get(a, members[i]);
        const cJSON *of_b = json_get(b, members[i]);
        if ((of_a || of_b) && !cJSON_Compare(of_a, of_b, true))
            return false;
    }
    return a && b;
}
