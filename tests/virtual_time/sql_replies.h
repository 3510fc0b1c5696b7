/* The replies of the virtual SQL route: MCP, the catalog query and the refresh procedure. */
#pragma once
#include "cloud.h"

#define PROCEDURE "sys.sp_dw_refresh_ext_table"

void answer_mcp(const struct tenant *tenant, struct exchange *exchange);
