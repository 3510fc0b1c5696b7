/* lakesync status: the health of every endpoint that a service knows, and its watches. */
#include "lakesync/base/client.h"
#include "lakesync/base/encoding.h"
#include "lakesync/cli/commands.h"
#include "lakesync/cli/flags.h"
#include "lakesync/cli/remote.h"
#include "lakesync/cli/status_report.h"
#include "lakesync/cli/terminal.h"

enum { PAGES_MAX = 500, CALL_TIMEOUT_MS = 15000 };

struct status_options {
    const char *base_url;
    const char *api_key;
    bool as_json;
    bool shows_all;
};

static bool read_flags(struct arena *arena, struct texts *arguments, struct status_options *options,
                       struct error *err)
{
    struct texts servers;
    if (!flags_take(arena, arguments, "--server", false, &servers, err) ||
        !flags_take_switch(arena, arguments, "--json", &options->as_json, err) ||
        !flags_take_switch(arena, arguments, "--show-all", &options->shows_all, err) ||
        !flags_check_rest(arguments, 0, err))
        return false;
    if (servers.count == 0)
        return FAIL(err, ERROR_INVALID_REQUEST, "status needs --server URL");
    options->base_url =
        remote_base_url(arena, servers.items[servers.count - 1], options->api_key, err);
    return options->base_url;
}

/* Gives an answer that has the list `name`. `out_status` is 0 if there was no answer. */
static const cJSON *get_list(struct arena *arena, const struct transport *transport,
                             const struct status_options *options, const char *name,
                             const char *query, int *out_status, struct error *err)
{
    struct call call = {.method = "GET", .timeout_ms = CALL_TIMEOUT_MS};
    call.url = text_format(arena, "%s/%s%s", options->base_url, name, query);
    remote_add_key(arena, &call, options->api_key);
    struct reply reply;
    *out_status = 0;
    if (!transport_send(transport, arena, &call, &reply, err)) {
        err->hint = "Check the URL after --server, and that the service is running.";
        return NULL;
    }
    *out_status = reply.status;
    const cJSON *page = json_parse(arena, reply.body, reply.body_size, err);
    if (reply.status != 200) {
        remote_refused(reply.status, page, err);
        return NULL;
    }
    if (cJSON_IsArray(json_get(page, name)))
        return page;
    error_format(err, ERROR_BAD_UPSTREAM_RESPONSE, "the service's answer is no list of %s", name);
    err->hint = "Check that the URL after --server leads to lakesync.";
    return NULL;
}

/* A caller without the permission sees none, and a service of an earlier release has none. */
static bool get_watches(struct arena *arena, const struct transport *transport,
                        const struct status_options *options, cJSON *watches, struct error *err)
{
    int status;
    const cJSON *page = get_list(arena, transport, options, "watches", "", &status, err);
    JSON_EACH(watch, json_get(page, "watches"))
        cJSON_AddItemToArray(watches, cJSON_Duplicate(watch, true));
    return page || status == 403 || status == 404;
}

static bool get_endpoints(struct arena *arena, const struct transport *transport,
                          const struct status_options *options, cJSON *endpoints, struct error *err)
{
    const char *cursor = NULL;
    for (int pages = 0; pages < PAGES_MAX; pages++) {
        const char *query = text_format(arena, "?limit=200%s%s", cursor ? "&cursor=" : "",
                                        url_encode(arena, text_or(cursor, "")));
        const cJSON *page = get_list(arena, transport, options, "endpoints", query, &(int){0}, err);
        if (!page)
            return false;
        JSON_EACH(endpoint, json_get(page, "endpoints"))
            cJSON_AddItemToArray(endpoints, cJSON_Duplicate(endpoint, true));
        cursor = json_text(page, "next");
        if (!cursor)
            return true;
    }
    return FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "the list of endpoints goes on beyond %d pages",
                PAGES_MAX);
}

void command_status_print_flags(FILE *out)
{
    (void)fputs("  --server URL\n      The service to ask, with LAKESYNC_API_KEY.\n"
                "  --show-all\n      List every endpoint. Without it, more than ten healthy ones "
                "are only counted.\n"
                "  --json\n      Print all the endpoints and watches as JSON, and nothing else.\n",
                out);
}

enum exit_code command_status(struct arena *arena, const struct settings *settings,
                              struct texts *arguments)
{
    struct status_options options = {.api_key = settings->callers.api_key};
    struct error err;
    if (!read_flags(arena, arguments, &options, &err))
        return command_fail(EXIT_WRONG_USE, &err);
    cJSON *all = json_object(arena);
    cJSON *endpoints = cJSON_AddArrayToObject(all, "endpoints");
    cJSON *watches = cJSON_AddArrayToObject(all, "watches");
    struct client *client = client_new(settings->ca_file);
    struct transport transport = client_transport(client);
    bool is_read = get_endpoints(arena, &transport, &options, endpoints, &err) &&
                   get_watches(arena, &transport, &options, watches, &err);
    client_free(client);
    if (!is_read)
        return command_fail(EXIT_FAILED, &err);
    const char *text = options.as_json ? terminal_json_line(arena, all)
                                       : status_report(arena, all, options.shows_all);
    return terminal_print_result(text) && status_is_all_healthy(all) ? EXIT_DONE : EXIT_FAILED;
}
