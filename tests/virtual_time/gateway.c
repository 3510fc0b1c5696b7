#include "gateway.h"

#include <stdlib.h>
#include <string.h>

#include "answers.h"
#include "lakesync/base/json.h"
#include "lakesync/base/text.h"

#define HOLD_MS (30 * SECOND_MS)

/* The first that matches decides. */
static const struct {
    const char *method;
    const char *url;
    void (*answer)(const struct lake *lake, struct exchange *exchange);
    enum quota_bucket bucket;
} routes[ROUTE_COUNT] = {
    [ROUTE_WORKSPACES] = {"GET", "*/v1/workspaces", answer_workspaces},
    [ROUTE_LAKEHOUSES] = {"GET", "*/v1/workspaces/*/lakehouses", answer_lakehouses},
    [ROUTE_LAKEHOUSE] = {"GET", "*/v1/workspaces/*/lakehouses/*", answer_lakehouse},
    [ROUTE_REFRESH] = {"POST", "*/sqlEndpoints/*/refreshMetadata", answer_refresh},
    [ROUTE_RESULT] = {"GET", "*/v1/operations/*/result", answer_result, QUOTA_OPERATIONS},
    [ROUTE_OPERATION] = {"GET", "*/v1/operations/*", answer_operation, QUOTA_OPERATIONS},
    [ROUTE_BATCH] = {"GET", "*/v1.0/myorg/lhdatamarts/*/batches/*", answer_batch},
    [ROUTE_COMMAND] = {"POST", "*/v1.0/myorg/lhdatamarts/*", answer_batch},
};

/* Tables are named t0, t1 and so on. An empty list means all of them. */
static struct order read_order(struct arena *arena, const struct call *call)
{
    struct error ignored;
    const cJSON *body = json_parse(arena, call->body, call->body_size, &ignored);
    unsigned named = 0;
    JSON_EACH(schema, json_get(body, "tables"))
        JSON_EACH(name, json_get(schema, "tableNames"))
            named |= 1U << strtoul(name->valuestring + 1, NULL, 10);
    return (struct order){named != 0, cJSON_IsTrue(json_get(body, "recreateTables")),
                          named ? named : ALL_TABLES};
}

struct exchange gateway_read(const struct gateway *gateway, struct arena *arena,
                             const struct call *call)
{
    const struct lake *lake = gateway->lake;
    enum route route = 0;
    while (!text_equal(routes[route].method, call->method) ||
           !text_matches(routes[route].url, call->url))
        if (++route == ROUTE_COUNT)
            world_fail(lake->world, "Fabric has no route %s %s", call->method, call->url);
    size_t endpoint = lake_find_id(call->url, ID_ENDPOINT);
    size_t item = endpoint == SIZE_MAX ? lake_find_id(call->url, ID_LAKEHOUSE) : endpoint;
    size_t run = lake_find_id(call->url, ID_RUN);
    return (struct exchange){
        .arena = arena,
        .route = route,
        .bucket = routes[route].bucket,
        .workspace = lake_find_id(call->url, ID_WORKSPACE),
        .lakehouse = item < lake->lakehouses.count ? &lake->lakehouses.items[item] : NULL,
        .starts_refresh = call->body != NULL,
        .order = call->body ? read_order(arena, call) : (struct order){0},
        .run = run < lake->runs.count ? lake->runs.items[run] : NULL,
    };
}

/* No sixty seconds may hold more calls than the quota. */
static bool pass_quota(struct gateway *gateway, struct exchange *exchange)
{
    struct world *world = gateway->lake->world;
    struct quota *quota = &gateway->quotas[exchange->bucket];
    int64_t free_at_ms = quota->blocked_until_ms;
    if (quota->count >= gateway->quota_per_minute)
        free_at_ms =
            max_i64(free_at_ms, quota->items[quota->count - gateway->quota_per_minute] + MINUTE_MS);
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

static bool has_fault(const struct gateway *gateway)
{
    return dice_chance(&gateway->lake->world->dice, gateway->faults_per_mille);
}

/* Nobody knows which form a conflict takes on the official route, so it takes them all. */
static void refuse_locked(struct lake *lake, struct exchange *exchange)
{
    static const int statuses[] = {400, 409, 500, 202};
    int status = statuses[dice_index(&lake->world->dice,
                                     exchange->route == ROUTE_REFRESH ? COUNT_OF(statuses) : 1)];
    world_note(lake->world, SAW_LOCK_CONFLICT, "l%zu, as %d", exchange->lakehouse->index, status);
    if (status == 202)
        exchange->run = lake_refuse(lake, exchange->lakehouse, "LockConflict");
    else
        answer_error(exchange, status, "LockConflict");
}

static void start_refresh(struct gateway *gateway, struct exchange *exchange)
{
    struct lake *lake = gateway->lake;
    struct order order = exchange->order;
    struct run *run = exchange->run =
        lake_refresh(lake, exchange->lakehouse, order, has_fault(gateway) ? "InternalError" : NULL);
    enum happening kind = order.is_selective ? SAW_SELECTIVE_REFRESH : SAW_FULL_REFRESH;
    world_note(lake->world, order.recreates ? SAW_RECREATE : kind,
               "run %zu on l%zu, tables %#x, for %d ms", run->index, run->lakehouse->index,
               order.tables, (int)(run->ends_at_ms - run->began_at_ms));
    if (run->failure)
        world_note(lake->world, SAW_FAILED_OPERATION, "run %zu will fail", run->index);
}

static void receive_refresh(struct gateway *gateway, struct exchange *exchange)
{
    if (exchange->order.is_selective && !exchange->order.recreates && has_fault(gateway))
        answer_error(exchange, 400, "InvalidInput");
    else if (lake_is_locked(gateway->lake, exchange->lakehouse))
        refuse_locked(gateway->lake, exchange);
    else
        start_refresh(gateway, exchange);
}

static void receive_poll(struct gateway *gateway, struct exchange *exchange)
{
    struct world *world = gateway->lake->world;
    struct run *run = exchange->run;
    if (run->ends_at_ms <= world->now_ms && has_fault(gateway)) {
        run->is_forgotten = true;
        world_note(world, SAW_FORGOTTEN_OPERATION, "run %zu", run->index);
    }
    if (run->is_forgotten)
        answer_error(exchange, 404, "OperationNotFound");
    else if (has_fault(gateway))
        answer_not_retriable(exchange);
}

int64_t gateway_receive(struct gateway *gateway, struct exchange *exchange)
{
    int64_t now_ms = gateway->lake->world->now_ms;
    if (!pass_quota(gateway, exchange))
        return now_ms;
    if (has_fault(gateway))
        answer_error(exchange, 503, "ServiceUnavailable");
    else if (exchange->starts_refresh)
        receive_refresh(gateway, exchange);
    else if (exchange->run)
        receive_poll(gateway, exchange);
    bool is_held = exchange->route == ROUTE_REFRESH && exchange->run;
    return is_held ? min_i64(exchange->run->ends_at_ms, now_ms + HOLD_MS) : now_ms;
}

void gateway_answer(struct gateway *gateway, struct exchange *exchange)
{
    if (exchange->reply.status == 0)
        routes[exchange->route].answer(gateway->lake, exchange);
    exchange->reply.body_size = strlen(exchange->reply.body);
}

int64_t gateway_latency_ms(struct gateway *gateway)
{
    return dice_between(&gateway->lake->world->dice, 10, 60);
}
