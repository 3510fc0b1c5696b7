#include "lakesync/base/record.h"

#include <string.h>

/* The layout that every LIST_OF has. */
struct any_list {
    LIST_OF(char);
};

static struct any_list list_at(const void *member)
{
    struct any_list list;
    memcpy(&list, member, sizeof list);
    return list;
}

static bool is_zero(const struct field *field, const void *member);

static bool record_is_zero(const struct shape *shape, const char *record)
{
    for (size_t i = 0; i < shape->count; i++)
        if (!is_zero(&shape->fields[i], record + shape->fields[i].offset))
            return false;
    return true;
}

static bool is_zero(const struct field *field, const void *member)
{
    switch (field->type) {
    case FIELD_TEXT:
        return !*(const char *const *)member;
    case FIELD_INTEGER:
    case FIELD_TIME:
        return *(const int64_t *)member == 0;
    case FIELD_MAYBE_INTEGER:
        return !((const struct maybe_integer *)member)->known;
    case FIELD_BOOL:
        return !*(const bool *)member;
    case FIELD_ENUM:
        return *(const unsigned *)member == 0;
    case FIELD_TEXTS:
    case FIELD_LIST:
        return list_at(member).count == 0;
    case FIELD_OBJECT:
    case FIELD_INLINE:
        break;
    }
    return record_is_zero(field->shape, member);
}

static void write_record(cJSON *object, const struct shape *shape, const char *record, bool stored);

static void write_list(cJSON *array, const struct field *field, const void *member, bool stored)
{
    if (field->type == FIELD_TEXTS) {
        EACH(text, (const struct texts *)member)
            cJSON_AddItemToArray(array, cJSON_CreateString(*text));
        return;
    }
    struct any_list list = list_at(member);
    for (size_t i = 0; i < list.count; i++)
        write_record(json_append_object(array), field->shape, list.items + i * field->shape->size,
                     stored);
}

static void write_field(cJSON *object, const struct field *field, const void *member, bool stored)
{
    bool nullable = field->type == FIELD_TIME || field->type == FIELD_OBJECT ||
                    field->type == FIELD_MAYBE_INTEGER;
    if (nullable && is_zero(field, member)) {
        cJSON_AddNullToObject(object, field->name);
        return;
    }
    switch (field->type) {
    case FIELD_TEXT:
        json_add_text(object, field->name, *(const char *const *)member);
        break;
    case FIELD_INTEGER:
        json_add_integer(object, field->name, *(const int64_t *)member);
        break;
    case FIELD_MAYBE_INTEGER:
        json_add_integer(object, field->name, ((const struct maybe_integer *)member)->value);
        break;
    case FIELD_TIME:
        (stored ? json_add_integer : json_add_time)(object, field->name, *(const int64_t *)member);
        break;
    case FIELD_BOOL:
        cJSON_AddBoolToObject(object, field->name, *(const bool *)member);
        break;
    case FIELD_ENUM:
        json_add_text(object, field->name, field->names[*(const unsigned *)member]);
        break;
    case FIELD_OBJECT:
        write_record(cJSON_AddObjectToObject(object, field->name), field->shape, member, stored);
        break;
    case FIELD_INLINE:
        write_record(object, field->shape, member, stored);
        break;
    case FIELD_TEXTS:
    case FIELD_LIST:
        write_list(cJSON_AddArrayToObject(object, field->name), field, member, stored);
        break;
    }
}

static void write_record(cJSON *object, const struct shape *shape, const char *record, bool stored)
{
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++)
        if (stored ? !is_zero(field, record + field->offset) : field->name[0] != '_')
            write_field(object, field, record + field->offset, stored);
}

void record_show(cJSON *object, const struct shape *shape, const void *record)
{
    write_record(object, shape, record, false);
}

char *record_pack(struct arena *arena, const struct shape *shape, const void *record)
{
    cJSON *object = cJSON_CreateObject();
    write_record(object, shape, record, true);
    char *text = json_print(arena, object);
    cJSON_Delete(object);
    return text;
}

static bool read_record(struct arena *arena, const struct shape *shape, const cJSON *object,
                        char *out);

static bool read_list(struct arena *arena, const struct field *field, const cJSON *array,
                      void *member)
{
    bool of_texts = field->type == FIELD_TEXTS;
    size_t item_size = of_texts ? sizeof(const char *) : field->shape->size;
    struct any_list list = {.capacity = (size_t)cJSON_GetArraySize(array)};
    list.items = arena_alloc(arena, list.capacity * item_size);
    JSON_EACH(element, array) {
        void *item = list.items + list.count++ * item_size;
        if (of_texts)
            *(const char **)item = text_copy(arena, element->valuestring);
        if (of_texts ? !cJSON_IsString(element) : !read_record(arena, field->shape, element, item))
            return false;
    }
    memcpy(member, &list, sizeof list);
    return cJSON_IsArray(array);
}

static bool read_field(struct arena *arena, const struct field *field, const cJSON *value,
                       void *member)
{
    switch (field->type) {
    case FIELD_TEXT:
        *(const char **)member = text_copy(arena, value->valuestring);
        return cJSON_IsString(value);
    case FIELD_INTEGER:
    case FIELD_TIME:
        return json_to_integer(value, INT64_MIN, INT64_MAX, member);
    case FIELD_MAYBE_INTEGER:
        ((struct maybe_integer *)member)->known = true;
        return json_to_integer(value, INT64_MIN, INT64_MAX,
                               &((struct maybe_integer *)member)->value);
    case FIELD_BOOL:
        return json_to_bool(value, member);
    case FIELD_ENUM:
        *(int *)member = text_index(field->names, value->valuestring);
        return *(int *)member >= 0;
    case FIELD_OBJECT:
    case FIELD_INLINE:
        return read_record(arena, field->shape, value, member);
    case FIELD_TEXTS:
    case FIELD_LIST:
        break;
    }
    return read_list(arena, field, value, member);
}

static bool read_record(struct arena *arena, const struct shape *shape, const cJSON *object,
                        char *out)
{
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++) {
        const cJSON *value = field->type == FIELD_INLINE ? object : json_get(object, field->name);
        if (value && !read_field(arena, field, value, out + field->offset))
            return false;
    }
    return cJSON_IsObject(object);
}

bool record_unpack(struct arena *arena, const struct shape *shape, const char *text, void *out)
{
    /* Our own output, which the limits on outsiders' JSON must not make unreadable. */
    cJSON *object = cJSON_Parse(text);
    bool valid = read_record(arena, shape, object, out);
    cJSON_Delete(object);
    return valid;
}
