/* A virtual Fabric: its routes, its quota and its bad days, in front of the lake. */
#pragma once
#include "lake.h"
#include "lakesync/base/transport.h"

#define GATEWAY_URL "https://fabric.invalid"

enum route {
    ROUTE_WORKSPACES,
    ROUTE_LAKEHOUSES,
    ROUTE_LAKEHOUSE,
    ROUTE_REFRESH,
    ROUTE_RESULT,
    ROUTE_OPERATION,
    ROUTE_BATCH,
    ROUTE_COMMAND,
    ROUTE_COUNT
};

enum quota_bucket { QUOTA_GENERAL, QUOTA_OPERATIONS, QUOTA_BUCKET_COUNT };

struct quota {
    LIST_OF(int64_t); /* When each call was let in. */
    int64_t blocked_until_ms;
};

struct gateway {
    struct lake *lake;
    size_t quota_per_minute;
    int64_t faults_per_mille;
    struct quota quotas[QUOTA_BUCKET_COUNT];
};

/* One call, and what became of it. */
struct exchange {
    struct arena *arena;
    enum route route;
    enum quota_bucket bucket;
    size_t workspace;
    struct lakehouse *lakehouse;
    bool starts_refresh;
    struct order order;
    struct run *run; /* That it started, or asks about. */
    struct reply reply;
    bool has_rows;
};

/* Changes nothing. A call that Fabric could not understand fails the world. */
struct exchange gateway_read(const struct gateway *gateway, struct arena *arena,
                             const struct call *call);
/* The call arrives. Gives the time until which Fabric holds it. */
int64_t gateway_receive(struct gateway *gateway, struct exchange *exchange);
/* At that time, fills in the reply. */
void gateway_answer(struct gateway *gateway, struct exchange *exchange);

/* How long a call or an answer is on its way. */
int64_t gateway_latency_ms(struct gateway *gateway);
