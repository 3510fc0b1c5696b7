#include "baselines.h"

#include <string.h>

#include "lakesync/base/text.h"

#define LOCK_WAIT_MS (5 * SECOND_MS)

struct script {
    struct baseline baseline;
    struct cloud *cloud;
    struct world *world;
    struct arena *arena;
};

static struct reply call_once(const struct script *script, const struct call *call)
{
    struct exchange exchange = cloud_read(script->cloud, script->arena, call);
    world_note(script->world, SAW_CALL, "%s %s", call->method, call->url);
    world_sleep(script->world, cloud_latency_ms(script->cloud));
    world_sleep_until(script->world, cloud_receive(script->cloud, &exchange));
    cloud_answer(script->cloud, &exchange);
    world_sleep(script->world, cloud_latency_ms(script->cloud));
    return exchange.reply;
}

static struct reply request(const struct script *script, const char *url, const char *body)
{
    struct call call = {.method = body ? "POST" : "GET", .url = url};
    if (body)
        call_set_body(script->arena, &call, "application/json", body);
    struct reply reply = call_once(script, &call);
    while (reply.status == 429 && script->baseline.obeys_retry_after) {
        world_sleep(script->world, reply.retry_after_ms);
        reply = call_once(script, &call);
    }
    return reply;
}

/* Gives the last reply, which holds the report if all went well. */
static struct reply refresh(const struct script *script, const char *url)
{
    struct reply reply = request(script, url, "{}");
    if (reply.status != 202)
        return reply;
    const char *operation = text_format(script->arena, FABRIC_URL "/v1/operations/%s",
                                        headers_get(&reply.headers, "x-ms-operation-id"));
    do {
        world_sleep(script->world,
                    script->baseline.obeys_retry_after ? reply.retry_after_ms : SECOND_MS);
        reply = request(script, operation, NULL);
    } while (strstr(reply.body, "Running"));
    if (!strstr(reply.body, "Succeeded"))
        return reply;
    return request(script, text_format(script->arena, "%s/result", operation), NULL);
}

static bool run_script(const struct script *script, const struct lakehouse *lakehouse)
{
    struct arena *arena = script->arena;
    const char *workspace = text_format(arena, FABRIC_URL "/v1/workspaces/%s",
                                        tenant_id(arena, ID_WORKSPACE, lakehouse->workspace));
    const char *item = text_format(arena, "%s/lakehouses/%s", workspace,
                                   tenant_id(arena, ID_LAKEHOUSE, lakehouse->index));
    if (request(script, item, NULL).status != 200)
        return false;
    const char *url = text_format(arena, "%s/sqlEndpoints/%s/refreshMetadata", workspace,
                                  tenant_id(arena, ID_ENDPOINT, lakehouse->index));
    struct reply reply = refresh(script, url);
    while (script->baseline.retries_on_lock && strstr(reply.body, "LockConflict")) {
        world_sleep(script->world, LOCK_WAIT_MS);
        reply = refresh(script, url);
    }
    return strstr(reply.body, "tableName");
}

bool baseline_sync(struct baseline baseline, struct cloud *cloud, const struct lakehouse *lakehouse)
{
    struct script script = {baseline, cloud, cloud->tenant->world, arena_new()};
    bool is_synced = run_script(&script, lakehouse);
    arena_free(script.arena);
    return is_synced;
}
