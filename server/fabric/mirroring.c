#include "lakesync/fabric/mirroring.h"

#include "lakesync/fabric/items.h"

/* Fabric mirrors at most 1,000 tables. */
enum { PAGES_MAX = 100, STOPS_MAX = 2000, NAME_SIZE_MAX = 512 };

static bool post(const struct fabric *fabric, struct arena *arena,
                 const struct endpoint_ref *mirror, const char *action, struct answer *out,
                 struct error *err)
{
    const char *url = text_format(arena, "%s/v1/workspaces/%s/mirroredDatabases/%s/%s", fabric->url,
                                  mirror->workspace_id, mirror->item_id, action);
    return fabric_call(fabric, arena, &(struct call){.method = "POST", .url = url, .body = ""},
                       OCCASION_LOOK_UP, out, err);
}

static const char *member_of(struct arena *arena, const cJSON *row, const char *name)
{
    return text_clip(arena, text_or(json_text(row, name), NULL), NAME_SIZE_MAX);
}

static struct mirror_stop stop_of(struct arena *arena, const cJSON *row)
{
    const cJSON *error = json_get(row, "error");
    return (struct mirror_stop){
        {member_of(arena, row, "sourceSchemaName"), member_of(arena, row, "sourceTableName")},
        member_of(arena, row, "status"),
        cJSON_IsObject(error) ? fabric_read_problem(arena, error).message : NULL};
}

static bool add_tables(const struct fabric *fabric, struct arena *arena,
                       const struct endpoint_ref *mirror, struct mirror_stops *out,
                       struct error *err)
{
    static const char *const stopped[] = {"Stopped", "Failed", NULL};
    const char *action = "getTablesMirroringStatus";
    for (int pages = 1;; pages++) {
        struct answer answer;
        if (!post(fabric, arena, mirror, action, &answer, err))
            return false;
        const cJSON *rows = json_get(answer.body, "data");
        if (!cJSON_IsArray(rows))
            return fabric_unreadable(&answer, "is not a list", err);
        JSON_EACH(row, rows)
            if (text_index(stopped, json_text(row, "status")) >= 0 && out->count < STOPS_MAX)
                LIST_ADD(arena, out, stop_of(arena, row));
        const char *token = fabric_read_continuation(arena, answer.body);
        if (out->count == STOPS_MAX || (token && pages == PAGES_MAX))
            return fabric_unreadable(&answer, "lists more tables than a mirror can have", err);
        if (!token)
            return true;
        action = text_format(arena, "getTablesMirroringStatus?continuationToken=%s", token);
    }
}

bool fabric_find_mirror_stops(const struct fabric *fabric, struct arena *arena,
                              const struct endpoint_ref *mirror, struct mirror_stops *out,
                              struct error *err)
{
    struct answer answer;
    if (!post(fabric, arena, mirror, "getMirroringStatus", &answer, err))
        return false;
    struct mirror_stop whole = stop_of(arena, answer.body);
    if (!whole.status)
        return fabric_unreadable(&answer, "gives no status", err);
    if (text_equal(whole.status, "Running"))
        return add_tables(fabric, arena, mirror, out, err);
    LIST_ADD(arena, out, whole);
    return true;
}
