#include "trial.h"

#include "lakesync/base/json.h"
#include "virtual_time/service.h"

struct trial {
    const struct trial_client *client;
    const struct workload *workload;
    struct cloud cloud;
    struct service *service;
    const struct lakehouse *next; /* For the next script that starts. */
    int64_t unfinished;
    int64_t failures;
};

static void finish(struct trial *trial, bool has_succeeded)
{
    trial->unfinished--;
    trial->failures += !has_succeeded;
}

static void on_ending(void *self, const struct ending *ending)
{
    finish(self, ending->status == STATUS_SUCCEEDED);
}

static void call(void *self)
{
    struct trial *trial = self;
    const struct lakehouse *lakehouse = trial->next++;
    struct arena *arena = trial->cloud.tenant->world->arena;
    if (!trial->service) {
        finish(trial, baseline_sync(trial->client->baseline, &trial->cloud, lakehouse));
        return;
    }
    cJSON *request = json_object(arena);
    json_add_text(request, "workspace", tenant_id(arena, ID_WORKSPACE, lakehouse->workspace));
    json_add_text(request, "lakehouse", tenant_id(arena, ID_LAKEHOUSE, lakehouse->index));
    if (trial->workload->timeout_s > 0)
        json_add_integer(request, "timeout_seconds", trial->workload->timeout_s);
    service_submit(trial->service, REQUEST_SYNC, json_print(arena, request));
}

static void await_all(struct trial *trial)
{
    struct world *world = trial->cloud.tenant->world;
    for (int64_t until_ms = world->now_ms + DAY_MS; trial->unfinished > 0;)
        if (!world_advance(world, until_ms))
            world_fail(world, "%s never finished", trial->client->name);
}

static void run_rounds(struct trial *trial, int rounds)
{
    struct tenant *tenant = trial->cloud.tenant;
    for (int round = 0; round < rounds; round++) {
        trial->next = tenant->lakehouses.items;
        for (size_t i = 0; i < tenant->lakehouses.count; i++) {
            trial->unfinished++;
            world_spawn(tenant->world, call, trial);
            if (!trial->workload->is_at_once)
                await_all(trial);
        }
        await_all(trial);
    }
}

static struct tenant *make_tenant(struct world *world, const struct workload *workload)
{
    struct tenant *tenant =
        tenant_new(world, workload->workspace_count, workload->lakehouse_count, TABLE_COUNT);
    int64_t last = (int64_t)workload->lakehouse_count - 1;
    EACH(lakehouse, &tenant->lakehouses) {
        lakehouse->usual_ms = 40 * SECOND_MS + 260 * SECOND_MS * (int64_t)lakehouse->index / last;
        lakehouse->variation_percent = workload->variation_percent;
    }
    return tenant;
}

static void measure_lateness(const struct tenant *tenant, size_t first_run, struct figures *figures)
{
    double sum_s = 0;
    int count = 0;
    for (size_t i = first_run; i < tenant->runs.count; i++) {
        const struct refresh_run *run = tenant->runs.items[i];
        if (run->reported_at_ms == 0)
            continue;
        double late_s = (double)(run->reported_at_ms - run->ends_at_ms) / SECOND_MS;
        figures->worst_late_s = late_s > figures->worst_late_s ? late_s : figures->worst_late_s;
        sum_s += late_s;
        count++;
    }
    figures->mean_late_s = count > 0 ? sum_s / count : 0;
}

static struct figures measure(struct trial *trial)
{
    const struct workload *workload = trial->workload;
    const struct tenant *tenant = trial->cloud.tenant;
    const struct world before = *tenant->world;
    const struct world *after = tenant->world;
    size_t first_run = tenant->runs.count;
    run_rounds(trial, workload->rounds);
    struct figures figures = {
        .failures = trial->failures,
        .throttled = after->counts[SAW_THROTTLED],
        .calls_per_sync = (double)(after->counts[SAW_CALL] - before.counts[SAW_CALL]) /
                          (double)workload->lakehouse_count / workload->rounds,
        .elapsed_s = (double)(after->now_ms - before.now_ms) / SECOND_MS,
    };
    measure_lateness(tenant, first_run, &figures);
    return figures;
}

struct figures trial_run(const struct trial_client *client, const struct workload *workload)
{
    struct arena *arena = arena_new();
    struct trial trial = {
        client, workload, {make_tenant(world_new(arena, 1), workload), .quota_per_minute = 200}};
    if (client->is_service) {
        trial.service = service_new(&trial.cloud);
        trial.service->listener = (struct store_listener){.on_ending = on_ending, .self = &trial};
    }
    run_rounds(&trial, workload->unmeasured_rounds);
    struct figures figures = measure(&trial);
    arena_free(arena);
    return figures;
}
