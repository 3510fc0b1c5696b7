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
    case FIELD_POINTER:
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

static bool is_same_list(const struct field *field, struct any_list a, struct any_list b)
{
    for (size_t i = 0; i < a.count && a.count == b.count; i++)
        if (field->type == FIELD_TEXTS
                ? !text_equal(((const char **)a.items)[i], ((const char **)b.items)[i])
                : !record_equal(field->shape, a.items + i * field->shape->size,
                                b.items + i * field->shape->size))
            return false;
    return a.count == b.count;
}

static bool is_same(const struct field *field, const void *a, const void *b)
{
    if (field->type == FIELD_OBJECT || field->type == FIELD_INLINE)
        return record_equal(field->shape, a, b);
    if (is_zero(field, a) || is_zero(field, b))
        return is_zero(field, a) && is_zero(field, b);
    switch (field->type) {
    case FIELD_TEXT:
        return text_equal(*(const char *const *)a, *(const char *const *)b);
    case FIELD_MAYBE_INTEGER:
        return ((const struct maybe_integer *)a)->value == ((const struct maybe_integer *)b)->value;
    case FIELD_POINTER:
        return record_equal(field->shape, *(const void *const *)a, *(const void *const *)b);
    case FIELD_BOOL:
        return true;
    case FIELD_ENUM:
        return *(const unsigned *)a == *(const unsigned *)b;
    case FIELD_TEXTS:
    case FIELD_LIST:
        return is_same_list(field, list_at(a), list_at(b));
    default:
        return *(const int64_t *)a == *(const int64_t *)b;
    }
}

bool record_equal(const struct shape *shape, const void *a, const void *b)
{
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++)
        if (!is_same(field, (const char *)a + field->offset, (const char *)b + field->offset))
            return false;
    return true;
}

static void write_members(struct buffer *out, const struct shape *shape, const char *record,
                          bool stored);

static void write_object(struct buffer *out, const struct shape *shape, const char *record,
                         bool stored)
{
    json_write_raw(out, "{");
    write_members(out, shape, record, stored);
    buffer_add_text(out, "}");
}

static void write_list(struct buffer *out, const struct field *field, const void *member,
                       bool stored)
{
    struct any_list list = list_at(member);
    json_write_raw(out, "[");
    if (field->type == FIELD_TEXTS)
        EACH(text, (const struct texts *)member)
            json_write_text(out, *text);
    else
        for (size_t i = 0; i < list.count; i++)
            write_object(out, field->shape, list.items + i * field->shape->size, stored);
    buffer_add_text(out, "]");
}

static void write_value(struct buffer *out, const struct field *field, const void *member,
                        bool stored)
{
    switch (field->type) {
    case FIELD_TEXT:
        json_write_text(out, *(const char *const *)member);
        break;
    case FIELD_INTEGER:
        json_write_integer(out, *(const int64_t *)member);
        break;
    case FIELD_MAYBE_INTEGER:
        json_write_integer(out, ((const struct maybe_integer *)member)->value);
        break;
    case FIELD_TIME:
        (stored ? json_write_integer : json_write_time)(out, *(const int64_t *)member);
        break;
    case FIELD_BOOL:
        json_write_raw(out, *(const bool *)member ? "true" : "false");
        break;
    case FIELD_ENUM:
        json_write_text(out, field->names[*(const unsigned *)member]);
        break;
    case FIELD_TEXTS:
    case FIELD_LIST:
        write_list(out, field, member, stored);
        break;
    case FIELD_POINTER:
        write_object(out, field->shape, *(const char *const *)member, stored);
        break;
    case FIELD_OBJECT:
    case FIELD_INLINE:
        write_object(out, field->shape, member, stored);
        break;
    }
}

static bool is_null(const struct field *field, const void *member)
{
    return (field->type == FIELD_OBJECT || field->type == FIELD_POINTER ||
            field->type == FIELD_MAYBE_INTEGER) &&
           is_zero(field, member);
}

static void write_members(struct buffer *out, const struct shape *shape, const char *record,
                          bool stored)
{
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++) {
        const char *member = record + field->offset;
        if (stored ? is_zero(field, member) : field->name[0] == '_')
            continue;
        if (field->type == FIELD_INLINE) {
            write_members(out, field->shape, member, stored);
            continue;
        }
        json_write_name(out, field->name);
        if (is_null(field, member))
            json_write_raw(out, "null");
        else
            write_value(out, field, member, stored);
    }
}

void record_show_members(struct buffer *out, const struct shape *shape, const void *record)
{
    write_members(out, shape, record, false);
}

void record_show(struct buffer *out, const struct shape *shape, const void *record)
{
    write_object(out, shape, record, false);
}

char *record_pack(struct arena *arena, const struct shape *shape, const void *record)
{
    struct buffer out = {.arena = arena};
    write_object(&out, shape, record, true);
    return out.data;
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
    case FIELD_POINTER:
        *(void **)member = arena_alloc(arena, field->shape->size);
        return read_record(arena, field->shape, value, *(void **)member);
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
    /* Not json_parse: a record that we stored must be readable even beyond the limits on input. */
    cJSON *object = cJSON_Parse(text);
    bool valid = read_record(arena, shape, object, out);
    cJSON_Delete(object);
    return valid;
}
