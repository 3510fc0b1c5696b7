/* GET /endpoints/{id}/history */
#include "lakesync/handlers/access.h"
#include "lakesync/handlers/support.h"
#include "lakesync/store/hours.h"

struct history_access {
    const struct http_request *request;
    int64_t since_ms;
    bool is_found;
    struct hours hours;
};

static void read_hours(struct tx *tx, void *context)
{
    struct history_access *access = context;
    const char *key = access_find_endpoint(tx, access->request, &(struct endpoint){0});
    access->is_found = key;
    if (key)
        access->hours = hours_load(tx, key, access->since_ms);
}

void handle_endpoint_history(const struct http_request *request, struct http_response *response)
{
    static const char *const parameters[] = {"since", NULL};
    struct history_access access = {request};
    if (!may_block(request, response) || !check_query(request, response, parameters) ||
        !read_time(request, response, "since", &access.since_ms) ||
        !app_read(request, response, read_hours, &access))
        return;
    if (!access.is_found) {
        refuse_hidden_endpoint(request, response);
        return;
    }
    cJSON *body = json_object(request->arena);
    cJSON *list = cJSON_AddArrayToObject(body, "hours");
    EACH(hour, &access.hours) {
        cJSON *shown = json_append_object(list);
        json_add_time(shown, "hour", hour->at_ms);
        json_add_integer(shown, "syncs", hour->syncs);
        json_add_integer(shown, "failures", hour->failures);
        json_add_integer(shown, "worst_lag_seconds", (hour->worst_lag_ms + 999) / SECOND_MS);
    }
    respond_json(request, response, 200, body);
}
