/* As much of the Model Context Protocol (Streamable HTTP) as it takes to run SQL in Fabric. */
#pragma once
#include "lakesync/base/id.h"
#include "lakesync/fabric/fabric.h"

enum mcp_stage { MCP_CLOSED, MCP_INITIALIZED, MCP_ANNOUNCED, MCP_READY };

/* A plain value: a ready one may be copied, and used by several threads. Starts zeroed. */
struct mcp_session {
    enum mcp_stage stage;
    bool is_for_item;     /* Set by the caller: use the URL that names the endpoint. */
    const char *protocol; /* Static text, and so is the tool's name. */
    const char *tool;
    char id[2048]; /* Empty if the server keeps no sessions. It stays when the session expires. */
};

struct mcp {
    const struct fabric *fabric;
    const struct entropy *entropy;
    const char *workspace_id;
    const char *item_id; /* By which the route knows the endpoint. */
    struct mcp_session *session;
    int64_t deadline_at_ms; /* A query may run until then, but for 30 s at least and 300 at most. */
};

struct query_result {
    const char *csv;     /* Empty if the result has none. */
    const char *refusal; /* Fabric's own words if it refused the query itself, or else NULL. */
};

/* Makes the session ready. After a failure, the next call goes on from where this one stopped. */
MUST_USE bool mcp_open(const struct mcp *mcp, struct arena *arena, struct error *err);

/* Runs a query in a ready session. A session that has expired is closed. A refusal is a passing
 * fault, since a workspace that is waking up refuses too. */
MUST_USE bool mcp_query(const struct mcp *mcp, struct arena *arena, const char *sql,
                        struct query_result *out, struct error *err);
