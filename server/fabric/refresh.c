#include "lakesync/fabric/refresh.h"

#include <string.h>

enum { NAME_SIZE_MAX = 1100, STATUS_SIZE_MAX = 60 };

struct call refresh_post(struct arena *arena, const char *url, const cJSON *body)
{
    struct call call = {
        .method = "POST", .url = url, .timeout_ms = MINUTE_MS, .at_most_once = true};
    call_set_body(arena, &call, "application/json", json_print(arena, body));
    return call;
}

bool refresh_add_row(struct arena *arena, struct report *report, const char *name,
                     const char *engine, const char *status, const char *last_synced_at,
                     const cJSON *error)
{
    if (text_is_empty(name) || strlen(name) > NAME_SIZE_MAX || text_is_empty(status))
        return false;
    struct report_row row = {
        .name = text_copy(arena, name),
        .state = ROW_FAILURE,
        .engine = (enum sync_engine)max_i64(ENGINE_UNKNOWN, text_index(sync_engine_names, engine)),
        .status = text_clip(arena, status, STATUS_SIZE_MAX),
        .error = fabric_read_problem(arena, error),
    };
    if (!time_parse(last_synced_at, &row.last_synced_at_ms))
        row.last_synced_at_ms = 0;
    bool has_error = row.error.code || row.error.message;
    if (!has_error && text_equal(status, "Success")) {
        row.state = ROW_SUCCESS;
    } else if (!has_error && text_equal(status, "NotRun")) {
        row.state = ROW_NOT_RUN;
    } else {
        row.error.code = text_or(row.error.code, row.status);
        row.error.message =
            text_or(row.error.message,
                    text_format(arena, "Fabric reported %s and gave no reason", row.status));
    }
    LIST_ADD(arena, report, row);
    return true;
}

void refresh_drop_rows(cJSON *rows)
{
    cJSON_Delete(rows->child);
    rows->child = NULL;
}

int64_t refresh_span_ms(const char *started, const char *ended)
{
    int64_t started_at_ms = 0;
    int64_t ended_at_ms = 0;
    if (!time_parse(started, &started_at_ms) || !time_parse(ended, &ended_at_ms))
        return 0;
    return max_i64(0, ended_at_ms - started_at_ms);
}
