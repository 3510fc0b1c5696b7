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
    const char *sql_endpoint_id;
    struct mcp_session *session;
};

/* Makes the session ready. After a failure, the next call goes on from where this one stopped. */
MUST_USE bool mcp_open(const struct mcp *mcp, struct arena *arena, struct error *err);

/* Runs a query in a ready session, and gives its CSV. A session that has expired is closed. */
MUST_USE bool mcp_query(const struct mcp *mcp, struct arena *arena, const char *sql,
                        const char **out_csv, struct error *err);

/* Whether the route worked, and the query itself was refused. That counts as a passing fault. */
bool mcp_is_query_error(const struct error *err);
