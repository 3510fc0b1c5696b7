#include "lakesync/handlers/watch_document.h"

#include "lakesync/handlers/access.h"

static void write_endpoints(struct buffer *out, const struct watched_list *rows)
{
    json_write_raw(out, "\"endpoints\":[");
    EACH(row, rows)
        record_show(out, &watched_shape, row);
    buffer_add_text(out, "]");
}

void watch_write(struct tx *tx, struct buffer *out, const struct caller *caller,
                 const struct watch *watch, bool with_endpoints)
{
    struct watched_list all = watched_of_watch(tx, watch->name);
    struct watched_list rows = {0};
    EACH(row, &all)
        if (access_covers(caller, row->tenant, row->ref.workspace_id))
            LIST_ADD(tx->arena, &rows, *row);
    struct watch_summary summary = watch_sum_up(tx->arena, watch, &rows);
    json_write_raw(out, "{");
    record_show_members(out, &watch_shape, watch);
    json_write_name(out, "request");
    json_write_raw(out, text_or(watch->request, "null"));
    record_show_members(out, &watch_summary_shape, &summary);
    if (with_endpoints)
        write_endpoints(out, &rows);
    buffer_add_text(out, "}");
}
