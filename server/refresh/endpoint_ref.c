#include "lakesync/refresh/endpoint_ref.h"

static const struct field ref_fields[] = {
    FIELD("workspace_id", struct endpoint_ref, workspace_id),
    FIELD("workspace_name", struct endpoint_ref, workspace_name),
    FIELD("item_id", struct endpoint_ref, item_id),
    FIELD("item_type", struct endpoint_ref, item_type),
    FIELD("name", struct endpoint_ref, name),
    FIELD("sql_endpoint_id", struct endpoint_ref, sql_endpoint_id),
    FIELD("_default_schema", struct endpoint_ref, default_schema),
};
const struct shape endpoint_ref_shape = SHAPE(struct endpoint_ref, ref_fields);

const char *endpoint_label(struct arena *arena, const struct endpoint_ref *ref)
{
    const char *workspace = text_or(ref->workspace_name, ref->workspace_id);
    const char *item = text_or(ref->name, text_or(ref->item_id, ref->sql_endpoint_id));
    if (workspace && item)
        return text_format(arena, "%s/%s", workspace, item);
    return text_or(item, text_or(workspace, "an unknown item"));
}

struct table_layout endpoint_layout(const struct endpoint_ref *ref)
{
    if (ref->default_schema)
        return (struct table_layout){SCHEMAS_ON, ref->default_schema};
    return (struct table_layout){text_equal(ref->item_type, "Lakehouse") ? SCHEMAS_OFF
                                                                         : SCHEMAS_UNKNOWN};
}

bool endpoint_has_item(const struct endpoint_ref *ref)
{
    return ref->item_id && !text_equal(ref->item_id, ref->sql_endpoint_id);
}
