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
