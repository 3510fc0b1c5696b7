#include "lakesync/sql/mcp.h"

#include <string.h>

#define QUERY_TIME_MIN_MS (30 * SECOND_MS)
#define QUERY_TIME_MAX_MS (300 * SECOND_MS)
#define QUERY_ERROR "QueryFailed"
#define NO_REASON "no reason was given"
#define ROUTE_HINT                                                                               \
    "Fabric's SQL route is a preview, and may be closed to this tenant or identity. Check that " \
    "the identity may query the endpoint, or use verify=onelake."

enum { TOOL_PAGES_MAX = 5 };

static const char *const protocols[] = {"2025-06-18", "2025-03-26", "2025-11-25", NULL};
static const char *const tool_names[] = {"execute_query", "executeSQL", NULL};

static const char *url_of(const struct mcp *mcp, struct arena *arena)
{
    const char *item = mcp->session->is_for_item ? text_format(arena, "/workspaces/%s/items/%s",
                                                               mcp->workspace_id, mcp->item_id)
                                                 : "";
    return text_format(arena, "%s/v1/mcp/dataPlane%s/sqlEndpoint", mcp->fabric->url, item);
}

static cJSON *new_message(struct arena *arena, const char *method)
{
    cJSON *message = json_object(arena);
    json_add_text(message, "jsonrpc", "2.0");
    json_add_text(message, "method", method);
    return message;
}

/* A step of the handshake gets the transport's usual limit. */
static int64_t timeout_ms_of(const struct mcp *mcp)
{
    if (mcp->session->stage != MCP_READY)
        return 0;
    int64_t left_ms = mcp->deadline_at_ms - clock_now_ms(mcp->fabric->clock);
    return max_i64(QUERY_TIME_MIN_MS, min_i64(left_ms, QUERY_TIME_MAX_MS));
}

static bool post(const struct mcp *mcp, struct arena *arena, const cJSON *message,
                 struct answer *out, struct error *err)
{
    struct mcp_session *session = mcp->session;
    bool has_id = session->stage != MCP_CLOSED && session->id[0];
    struct call call = {
        .method = "POST", .url = url_of(mcp, arena), .timeout_ms = timeout_ms_of(mcp)};
    call_set_body(arena, &call, "application/json", json_print(arena, message));
    call_add_header(arena, &call, "Accept", "application/json, text/event-stream");
    if (session->stage != MCP_CLOSED)
        call_add_header(arena, &call, "MCP-Protocol-Version", session->protocol);
    if (has_id)
        call_add_header(arena, &call, "Mcp-Session-Id", session->id);
    *out = (struct answer){0};
    if (fabric_call(mcp->fabric, arena, &call, OCCASION_LOOK_UP, out, err))
        return true;
    if (out->reply.status != 0 && err->code != ERROR_CAPACITY_PAUSED)
        err->hint = ROUTE_HINT;
    if (has_id && out->reply.status == 404) {
        session->stage = MCP_CLOSED;
        err->fault = FAULT_LOST;
    }
    return false;
}

static bool responds_to(const cJSON *message, const char *id)
{
    return text_equal(json_text(message, "id"), id) && !json_get(message, "method");
}

/* The server's own requests and notifications may come first. */
static const cJSON *find_in_events(struct arena *arena, const char *stream, const char *id)
{
    struct buffer data = {.arena = arena};
    for (const char *line = stream; *line;) {
        size_t size = strcspn(line, "\r\n");
        if (text_starts_with(line, "data:")) {
            buffer_add(&data, line + strlen("data:"), size - strlen("data:"));
            buffer_add_text(&data, "\n");
        }
        line += size;
        line += text_starts_with(line, "\r\n") ? 2 : *line != '\0';
        if (data.size > 0 && (size == 0 || !*line)) {
            struct error ignored;
            const cJSON *message = json_parse(arena, data.data, data.size, &ignored);
            if (responds_to(message, id))
                return message;
            data.size = 0;
        }
    }
    return NULL;
}

static bool fail(const struct answer *answer, enum fault fault, const char *message,
                 struct error *err)
{
    error_format(err, ERROR_VERIFICATION_FAILED, "%s", message);
    err->fault = fault;
    err->hint = ROUTE_HINT;
    text_store(err->request_id, sizeof err->request_id, answer->request_id);
    return false;
}

/* Gives the JSON-RPC response, or NULL. */
static const cJSON *exchange(const struct mcp *mcp, struct arena *arena, cJSON *message,
                             struct answer *answer, struct error *err)
{
    const char *id = id_new_secret(arena, mcp->entropy); /* Threads share a session. */
    json_add_text(message, "id", id);
    if (!post(mcp, arena, message, answer, err))
        return NULL;
    const cJSON *response = responds_to(answer->body, id)
                                ? answer->body
                                : find_in_events(arena, answer->reply.body, id);
    if (json_get(response, "error") || cJSON_IsObject(json_get(response, "result")))
        return response;
    fail(answer, FAULT_PASSING, "Fabric's SQL route sent no response to the request", err);
    return NULL;
}

/* The words of a JSON-RPC error, or NULL if the response is none. */
static const char *error_of(const cJSON *response)
{
    const cJSON *error = json_get(response, "error");
    return error ? text_or(json_text(error, "message"), NO_REASON) : NULL;
}

/* Gives the result, or NULL. */
static const cJSON *request(const struct mcp *mcp, struct arena *arena, cJSON *message,
                            struct answer *answer, struct error *err)
{
    const cJSON *response = exchange(mcp, arena, message, answer, err);
    if (!error_of(response))
        return json_get(response, "result");
    fail(answer, FAULT_PASSING,
         text_format(arena, "Fabric's SQL route refused %s: %s", json_text(message, "method"),
                     error_of(response)),
         err);
    return NULL;
}

static bool is_session_id(const char *id, size_t size_max)
{
    for (const char *at = id; *at; at++)
        if (*at < '!' || *at > '~')
            return false;
    return strlen(id) <= size_max;
}

static bool initialize(const struct mcp *mcp, struct arena *arena, struct error *err)
{
    cJSON *message = new_message(arena, "initialize");
    cJSON *params = cJSON_AddObjectToObject(message, "params");
    json_add_text(params, "protocolVersion", protocols[0]);
    cJSON_AddObjectToObject(params, "capabilities");
    cJSON *client = cJSON_AddObjectToObject(params, "clientInfo");
    json_add_text(client, "name", "lakesync");
    json_add_text(client, "version", LAKESYNC_VERSION);
    struct answer answer;
    const cJSON *result = request(mcp, arena, message, &answer, err);
    if (!result)
        return false;
    int protocol = text_index(protocols, json_text(result, "protocolVersion"));
    if (protocol < 0)
        return fail(&answer, FAULT_LASTING, "Fabric's SQL route speaks an unknown version of MCP",
                    err);
    const char *id = text_or(headers_get(&answer.reply.headers, "Mcp-Session-Id"), "");
    if (!is_session_id(id, sizeof mcp->session->id - 1))
        return fail(&answer, FAULT_LASTING, "Fabric's SQL route gave an unusable session id", err);
    mcp->session->protocol = protocols[protocol];
    text_store(mcp->session->id, sizeof mcp->session->id, id);
    return true;
}

static bool announce(const struct mcp *mcp, struct arena *arena, struct error *err)
{
    struct answer answer;
    return post(mcp, arena, new_message(arena, "notifications/initialized"), &answer, err);
}

static const char *pick_tool(const cJSON *tools)
{
    JSON_EACH(tool, tools)
        for (const char *const *name = tool_names; *name; name++)
            if (text_equal(json_text(tool, "name"), *name))
                return *name;
    return NULL;
}

static bool find_tool(const struct mcp *mcp, struct arena *arena, struct error *err)
{
    struct answer answer;
    const char *cursor = NULL;
    for (int page = 0; page == 0 || (cursor && page < TOOL_PAGES_MAX); page++) {
        cJSON *message = new_message(arena, "tools/list");
        if (cursor)
            json_add_text(cJSON_AddObjectToObject(message, "params"), "cursor", cursor);
        const cJSON *result = request(mcp, arena, message, &answer, err);
        if (!result)
            return false;
        mcp->session->tool = pick_tool(json_get(result, "tools"));
        if (mcp->session->tool)
            return true;
        cursor = json_text(result, "nextCursor");
    }
    return fail(&answer, FAULT_LASTING, "Fabric's SQL route offers no tool that runs a query", err);
}

bool mcp_open(const struct mcp *mcp, struct arena *arena, struct error *err)
{
    static bool (*const steps[MCP_READY])(const struct mcp *, struct arena *, struct error *) = {
        [MCP_CLOSED] = initialize, [MCP_INITIALIZED] = announce, [MCP_ANNOUNCED] = find_tool};
    for (struct mcp_session *session = mcp->session; session->stage < MCP_READY; session->stage++)
        if (!steps[session->stage](mcp, arena, err))
            return false;
    return true;
}

static struct query_result read_result(const cJSON *response)
{
    const cJSON *result = json_get(response, "result");
    const char *csv = NULL;
    const char *words = NULL;
    JSON_EACH(block, json_get(result, "content")) {
        const cJSON *resource = json_get(block, "resource");
        if (text_starts_with(json_text(resource, "mimeType"), "text/csv"))
            csv = text_or(csv, json_text(resource, "text"));
        words = text_or(words, json_text(block, "text"));
    }
    const cJSON *flag = json_get(result, "isError");
    bool is_error = flag && !cJSON_IsFalse(flag);
    return (struct query_result){text_or(csv, ""),
                                 is_error ? text_or(words, NO_REASON) : error_of(response)};
}

bool mcp_query(const struct mcp *mcp, struct arena *arena, const char *sql,
               struct query_result *out, struct error *err)
{
    cJSON *message = new_message(arena, "tools/call");
    cJSON *params = cJSON_AddObjectToObject(message, "params");
    json_add_text(params, "name", mcp->session->tool);
    cJSON *arguments = cJSON_AddObjectToObject(params, "arguments");
    json_add_text(arguments, "workspaceId", mcp->workspace_id);
    json_add_text(arguments, "itemId", mcp->item_id);
    json_add_text(arguments, "query", sql);
    struct answer answer;
    const cJSON *response = exchange(mcp, arena, message, &answer, err);
    *out = read_result(response);
    if (!out->refusal)
        return response;
    fail(&answer, FAULT_PASSING, text_format(arena, "the query failed: %s", out->refusal), err);
    text_store(err->cause, sizeof err->cause, QUERY_ERROR);
    return false;
}
