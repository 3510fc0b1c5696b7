/* The routes of Fabric, OneLake and the SQL endpoints, with their quotas and passing faults. */
#pragma once
#include "lakesync/base/transport.h"
#include "tenant.h"

#define FABRIC_URL "https://fabric.invalid"
#define ONELAKE_URL "https://onelake.invalid"

enum route {
    ROUTE_WORKSPACES,
    ROUTE_LAKEHOUSES,
    ROUTE_LAKEHOUSE,
    ROUTE_ENDPOINTS,
    ROUTE_REFRESH,
    ROUTE_RESULT,
    ROUTE_OPERATION,
    ROUTE_BATCH,
    ROUTE_COMMAND,
    ROUTE_SQL,
    ROUTE_LISTING,
    ROUTE_FILE,
    ROUTE_FILE_PROPERTIES,
    ROUTE_COUNT
};

enum quota_bucket { QUOTA_GENERAL, QUOTA_OPERATIONS, QUOTA_SQL, QUOTA_ONELAKE, QUOTA_BUCKET_COUNT };

struct quota {
    LIST_OF(int64_t); /* When each call was let in. */
    int64_t blocked_until_ms;
};

struct cloud {
    struct tenant *tenant;
    size_t quota_per_minute; /* OneLake has none. */
    int64_t faults_per_mille;
    struct quota quotas[QUOTA_BUCKET_COUNT];
};

/* One call, and what became of it. */
struct exchange {
    struct arena *arena;
    const struct call *call;
    enum route route;
    enum quota_bucket bucket;
    size_t workspace;
    struct lakehouse *lakehouse;
    bool starts_refresh;
    struct refresh_request request;
    struct refresh_run *run; /* That it started, or asks about. */
    struct reply reply;
    bool has_rows;

    /* What the answer to a SQL query shows. */
    int64_t queried_at_ms;
    unsigned listed_tables;
    unsigned versioned_tables; /* With a version, and not blocked. */
    int64_t versions[TABLE_COUNT];
};

/* Changes nothing. A call that Fabric could not understand fails the world. */
struct exchange cloud_read(const struct cloud *cloud, struct arena *arena, const struct call *call);
/* The call arrives. Gives the time until which Fabric holds it. */
int64_t cloud_receive(struct cloud *cloud, struct exchange *exchange);
/* At that time, fills in the reply. */
void cloud_answer(struct cloud *cloud, struct exchange *exchange);

/* How long a call or an answer is on its way. */
int64_t cloud_latency_ms(struct cloud *cloud);
