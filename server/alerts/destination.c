#include "lakesync/alerts/destination.h"

#include <string.h>

#include "lakesync/base/encoding.h"
#include "lakesync/base/id.h"
#include "lakesync/base/json.h"
#include "lakesync/base/url.h"

#define WRONG(err, ...) FAIL(err, ERROR_INVALID_REQUEST, __VA_ARGS__)
enum { DESTINATIONS_MAX = 50, ID_BYTES = 12 };

const char *const alert_format_names[] = {"teams", "slack", "webhook", NULL};

static bool check_members(const cJSON *entry, struct error *err)
{
    static const char *names[] = {"url", "format", "workspaces"};
    if (!cJSON_IsObject(entry))
        return WRONG(err, "must be an object with url and format");
    JSON_EACH(member, entry)
        if (!texts_contain(&(struct texts){names, COUNT_OF(names)}, member->string))
            return WRONG(err, "has an unknown member; the members are url, format, workspaces");
    return true;
}

static bool read_url(struct arena *arena, const cJSON *entry, struct destination *out,
                     struct error *err)
{
    struct url url;
    out->url = json_text(entry, "url");
    if (!url_parse(arena, out->url, &url) || !url_is_private(&url))
        return WRONG(err,
                     "url must be https, or http on loopback, without a user name or password");
    struct bytes digest = sha256(arena, bytes_of(out->url));
    out->id = base64url_encode(arena, (struct bytes){digest.data, ID_BYTES});
    return true;
}

static bool read_format(struct arena *arena, const cJSON *entry, struct destination *out,
                        struct error *err)
{
    int format = text_index(alert_format_names, json_text(entry, "format"));
    if (format < 0)
        return WRONG(err, "format must be teams, slack or webhook");
    out->format = (enum alert_format)format;
    out->id = text_format(arena, "%s-%s", alert_format_names[format], out->id);
    return true;
}

/* Names are refused, since renaming a workspace would end its alerts unnoticed. */
static bool read_workspaces(struct arena *arena, const cJSON *entry, struct texts *out,
                            struct error *err)
{
    const cJSON *value = json_get(entry, "workspaces");
    struct texts given = {0};
    if (cJSON_IsString(value))
        LIST_ADD(arena, &given, value->valuestring);
    JSON_EACH(item, cJSON_IsArray(value) ? value : NULL)
        LIST_ADD(arena, &given, cJSON_GetStringValue(item));
    if (!value || (given.count == 1 && text_equal(given.items[0], "*")))
        return true;
    EACH(text, &given) {
        const char *id = guid_normalize(arena, *text);
        if (!id)
            return WRONG(err, "workspaces takes GUIDs, or \"*\" alone, but no names");
        if (!texts_contain(out, id))
            LIST_ADD(arena, out, id);
    }
    return out->count > 0 || WRONG(err, "workspaces must be a list of GUIDs; leave it out for all");
}

static bool add_entry(struct arena *arena, const cJSON *entry, struct destinations *out,
                      struct error *err)
{
    struct destination destination = {0};
    if (!check_members(entry, err) || !read_url(arena, entry, &destination, err) ||
        !read_format(arena, entry, &destination, err) ||
        !read_workspaces(arena, entry, &destination.workspaces, err))
        return false;
    const struct destination *twin = destinations_find(out, destination.id);
    if (twin)
        return WRONG(err, "has the url of %s; list its workspaces there", twin->label);
    destination.label = text_format(arena, "entry %zu (%s)", out->count + 1,
                                    alert_format_names[destination.format]);
    LIST_ADD(arena, out, destination);
    return true;
}

bool destinations_parse(struct arena *arena, const char *text, struct destinations *out,
                        struct error *err)
{
    *out = (struct destinations){0};
    struct json_failure failure;
    const cJSON *list = json_parse_at(arena, text, strlen(text), &failure, err);
    if (!list)
        return WRONG(err,
                     "is not valid JSON, near byte %zu; write [{\"url\": \"...\", "
                     "\"format\": \"teams\"}]",
                     failure.offset + 1);
    if (!cJSON_IsArray(list) || cJSON_GetArraySize(list) > DESTINATIONS_MAX)
        return WRONG(err, "must be a JSON list of at most %d destinations", DESTINATIONS_MAX);
    JSON_EACH(entry, list) {
        if (!add_entry(arena, entry, out, err)) {
            error_prefix(err, "entry %zu", out->count + 1);
            return false;
        }
    }
    return true;
}

const struct destination *destinations_find(const struct destinations *destinations, const char *id)
{
    EACH(destination, destinations)
        if (text_equal(destination->id, id))
            return destination;
    return NULL;
}

bool destination_covers(const struct destination *destination, const char *workspace_id)
{
    return destination->workspaces.count == 0 ||
           texts_contain(&destination->workspaces, workspace_id);
}
