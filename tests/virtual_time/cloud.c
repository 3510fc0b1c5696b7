#include "cloud.h"

#include <stdlib.h>
#include <string.h>

#include "fabric_replies.h"
#include "lakesync/base/json.h"
#include "lakesync/base/text.h"
#include "onelake_replies.h"
#include "sql_replies.h"

#define HOLD_MS (30 * SECOND_MS)

/* The first that matches decides. */
static const struct {
    const char *method;
    const char *url;
    void (*answer)(const struct tenant *tenant, struct exchange *exchange);
    enum quota_bucket bucket;
} routes[ROUTE_COUNT] = {
    [ROUTE_WORKSPACES] = {"GET", "*/v1/workspaces", answer_workspaces},
    [ROUTE_LAKEHOUSES] = {"GET", "*/v1/workspaces/*/lakehouses", answer_lakehouses},
    [ROUTE_LAKEHOUSE] = {"GET", "*/v1/workspaces/*/lakehouses/*", answer_lakehouse},
    [ROUTE_ENDPOINTS] = {"GET", "*/v1/workspaces/*/items?type=SQLEndpoint", answer_endpoints},
    [ROUTE_REFRESH] = {"POST", "*/sqlEndpoints/*/refreshMetadata", answer_refresh},
    [ROUTE_RESULT] = {"GET", "*/v1/operations/*/result", answer_result, QUOTA_OPERATIONS},
    [ROUTE_OPERATION] = {"GET", "*/v1/operations/*", answer_operation, QUOTA_OPERATIONS},
    [ROUTE_BATCH] = {"GET", "*/v1.0/myorg/lhdatamarts/*/batches/*", answer_batch},
    [ROUTE_COMMAND] = {"POST", "*/v1.0/myorg/lhdatamarts/*", answer_batch},
    [ROUTE_SQL] = {"POST", "*/v1/mcp/dataPlane*/sqlEndpoint", answer_mcp, QUOTA_SQL},
    [ROUTE_LISTING] = {"GET", ONELAKE_URL "/*resource=filesystem*", answer_listing, QUOTA_ONELAKE},
    [ROUTE_FILE] = {"GET", ONELAKE_URL "/*", answer_file, QUOTA_ONELAKE},
    [ROUTE_FILE_PROPERTIES] = {"HEAD", ONELAKE_URL "/*", answer_file, QUOTA_ONELAKE},
};

/* Tables are named t0, t1 and so on. An empty list means all of them. */
static struct refresh_request read_request(const struct world *world, struct arena *arena,
                                           const struct call *call)
{
    struct error ignored;
    const cJSON *body = json_parse(arena, call->body, call->body_size, &ignored);
    unsigned named = 0;
    JSON_EACH(schema, json_get(body, "tables"))
        JSON_EACH(name, json_get(schema, "tableNames")) {
            size_t t = strtoul(name->valuestring + 1, NULL, 10);
            if (t >= NAMED_TABLES_MAX)
                world_fail(world, "a refresh names t%zu, which no set can hold", t);
            named |= 1U << t;
        }
    return (struct refresh_request){named != 0, cJSON_IsTrue(json_get(body, "recreateTables")),
                                    named ? named : ALL_TABLES};
}

struct exchange cloud_read(const struct cloud *cloud, struct arena *arena, const struct call *call)
{
    const struct tenant *tenant = cloud->tenant;
    enum route route = 0;
    while (!text_equal(routes[route].method, call->method) ||
           !text_matches(routes[route].url, call->url))
        if (++route == ROUTE_COUNT)
            world_fail(tenant->world, "there is no route %s %s", call->method, call->url);
    bool starts_refresh = route == ROUTE_REFRESH || route == ROUTE_COMMAND;
    size_t endpoint = tenant_find_id(route == ROUTE_SQL ? call->body : call->url, ID_ENDPOINT);
    size_t item = endpoint == SIZE_MAX ? tenant_find_id(call->url, ID_LAKEHOUSE) : endpoint;
    size_t run = tenant_find_id(call->url, ID_RUN);
    return (struct exchange){
        .arena = arena,
        .call = call,
        .route = route,
        .bucket = routes[route].bucket,
        .workspace = tenant_find_id(call->url, ID_WORKSPACE),
        .lakehouse = item < tenant->lakehouses.count ? &tenant->lakehouses.items[item] : NULL,
        .starts_refresh = starts_refresh,
        .request =
            starts_refresh ? read_request(tenant->world, arena, call) : (struct refresh_request){0},
        .run = run < tenant->runs.count ? tenant->runs.items[run] : NULL,
    };
}

/* No sixty seconds may hold more calls than the quota. */
static bool pass_quota(struct cloud *cloud, struct exchange *exchange)
{
    struct world *world = cloud->tenant->world;
    struct quota *quota = &cloud->quotas[exchange->bucket];
    int64_t free_at_ms = quota->blocked_until_ms;
    if (quota->count >= cloud->quota_per_minute)
        free_at_ms =
            max_i64(free_at_ms, quota->items[quota->count - cloud->quota_per_minute] + MINUTE_MS);
    if (free_at_ms <= world->now_ms) {
        LIST_ADD(world->arena, quota, world->now_ms);
        return true;
    }
    int64_t seconds = (free_at_ms - world->now_ms + SECOND_MS - 1) / SECOND_MS;
    world_note(world, SAW_THROTTLED, "bucket %d, Retry-After %d", exchange->bucket, (int)seconds);
    answer_error(exchange, 429, "RequestBlocked");
    exchange->reply.retry_after_ms = seconds * SECOND_MS;
    return false;
}

static bool has_fault(const struct cloud *cloud)
{
    return rng_chance(&cloud->tenant->world->rng, cloud->faults_per_mille);
}

/* Nobody knows which form a conflict takes on the official route, so it takes them all. */
static void refuse_locked(struct tenant *tenant, struct exchange *exchange)
{
    static const int statuses[] = {400, 409, 500, 202};
    int status = statuses[rng_index(&tenant->world->rng,
                                    exchange->route == ROUTE_REFRESH ? COUNT_OF(statuses) : 1)];
    world_note(tenant->world, SAW_LOCK_CONFLICT, "l%zu, as %d", exchange->lakehouse->index, status);
    if (status == 202)
        exchange->run = tenant_refuse(tenant, exchange->lakehouse, "LockConflict");
    else
        answer_error(exchange, status, "LockConflict");
}

static void start_refresh(struct cloud *cloud, struct exchange *exchange)
{
    struct tenant *tenant = cloud->tenant;
    struct refresh_request request = exchange->request;
    struct refresh_run *run = exchange->run = tenant_refresh(
        tenant, exchange->lakehouse, request, has_fault(cloud) ? "InternalError" : NULL);
    enum counter kind = request.is_selective ? SAW_SELECTIVE_REFRESH : SAW_FULL_REFRESH;
    world_note(tenant->world, request.recreates ? SAW_RECREATE : kind,
               "run %zu on l%zu, tables %#x, for %d ms", run->index, run->lakehouse->index,
               request.tables, (int)(run->ends_at_ms - run->began_at_ms));
    if (run->failure)
        world_note(tenant->world, SAW_FAILED_OPERATION, "run %zu will fail", run->index);
}

static void receive_refresh(struct cloud *cloud, struct exchange *exchange)
{
    if (exchange->request.is_selective && !exchange->request.recreates && has_fault(cloud))
        answer_error(exchange, 400, "InvalidInput");
    else if (tenant_is_locked(cloud->tenant, exchange->lakehouse))
        refuse_locked(cloud->tenant, exchange);
    else
        start_refresh(cloud, exchange);
}

static void receive_poll(struct cloud *cloud, struct exchange *exchange)
{
    struct world *world = cloud->tenant->world;
    struct refresh_run *run = exchange->run;
    if (run->ends_at_ms <= world->now_ms && has_fault(cloud)) {
        run->is_forgotten = true;
        world_note(world, SAW_FORGOTTEN_OPERATION, "run %zu", run->index);
    }
    if (run->is_forgotten)
        answer_error(exchange, 404, "OperationNotFound");
    else if (has_fault(cloud))
        answer_not_retriable(exchange);
}

int64_t cloud_receive(struct cloud *cloud, struct exchange *exchange)
{
    int64_t now_ms = cloud->tenant->world->now_ms;
    if (exchange->bucket != QUOTA_ONELAKE && !pass_quota(cloud, exchange))
        return now_ms;
    if (has_fault(cloud))
        answer_error(exchange, 503, "ServiceUnavailable");
    else if (exchange->starts_refresh)
        receive_refresh(cloud, exchange);
    else if (exchange->run)
        receive_poll(cloud, exchange);
    bool is_held = exchange->route == ROUTE_REFRESH && exchange->run;
    return is_held ? min_i64(exchange->run->ends_at_ms, now_ms + HOLD_MS) : now_ms;
}

void cloud_answer(struct cloud *cloud, struct exchange *exchange)
{
    if (exchange->reply.status == 0)
        routes[exchange->route].answer(cloud->tenant, exchange);
    if (exchange->route == ROUTE_FILE_PROPERTIES)
        exchange->reply.body = "";
    exchange->reply.body_size = strlen(exchange->reply.body);
}

int64_t cloud_latency_ms(struct cloud *cloud)
{
    return rng_between(&cloud->tenant->world->rng, 10, 60);
}
