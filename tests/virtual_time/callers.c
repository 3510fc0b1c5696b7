#include "callers.h"

#include "lakesync/base/json.h"

static unsigned tables_that_passed(const struct lakehouse *lakehouse)
{
    unsigned tables = 0;
    for (size_t t = 0; t < TABLE_COUNT; t++)
        tables |= (unsigned)(lakehouse->tables[t].known_version != VERSION_NONE) << t;
    return tables;
}

static struct requested_target random_target(struct service *service, struct lakehouse *lakehouse,
                                             enum judge_mode mode)
{
    struct rng *rng = &service->world->rng;
    struct requested_target target = {lakehouse, {.tables = ALL_TABLES}};
    target.request.is_selective = rng_chance(rng, 500);
    target.request.recreates =
        mode == MODE_SYNC && service->settings.refresh_api == API_OFFICIAL && rng_chance(rng, 200);
    if (target.request.is_selective)
        target.request.tables = (unsigned)rng_between(rng, 1, ALL_TABLES);
    else if (rng_chance(rng, 250))
        target.ignored = 1U << rng_index(rng, TABLE_COUNT);
    /* A check of any other table would hardly ever succeed. */
    unsigned passed = target.request.tables & tables_that_passed(lakehouse);
    if (mode == MODE_CHECK && passed && rng_chance(rng, 700))
        return (struct requested_target){lakehouse, {.is_selective = true, .tables = passed}};
    return target;
}

static void add_tables(struct arena *arena, cJSON *target, const char *member, unsigned tables)
{
    cJSON *names = tables ? cJSON_AddArrayToObject(target, member) : NULL;
    for (size_t t = 0; t < TABLE_COUNT; t++)
        if (tables >> t & 1)
            cJSON_AddItemToArray(names, cJSON_CreateString(text_format(arena, "t%zu", t)));
}

static const char *name_or_id(struct world *world, char initial, enum id_kind kind, size_t index)
{
    return rng_chance(&world->rng, 500) ? text_format(world->arena, "%c%zu", initial, index)
                                        : tenant_id(world->arena, kind, index);
}

static void add_target(struct world *world, cJSON *targets, const struct requested_target *target,
                       const char *lakehouse)
{
    cJSON *object = json_append_object(targets);
    json_add_text(object, "workspace",
                  name_or_id(world, 'w', ID_WORKSPACE, target->lakehouse->workspace));
    json_add_text(object, "lakehouse", lakehouse);
    add_tables(world->arena, object, "tables",
               target->request.is_selective ? target->request.tables : 0);
    add_tables(world->arena, object, "ignore_tables", target->ignored);
    if (target->request.recreates)
        cJSON_AddTrueToObject(object, "recreate_tables");
}

static struct requested_targets ask_for_workspace(struct service *service, cJSON *targets,
                                                  struct lakehouse *lakehouse)
{
    struct requested_targets requested = {0};
    struct refresh_request everything = {.tables = ALL_TABLES};
    add_target(service->world, targets, &(struct requested_target){lakehouse, everything}, "*");
    EACH(other, &service->cloud->tenant->lakehouses)
        if (other->workspace == lakehouse->workspace)
            LIST_ADD(service->world->arena, &requested,
                     (struct requested_target){other, everything});
    return requested;
}

static struct requested_targets ask_for_some(struct service *service, cJSON *targets,
                                             struct lakehouse *lakehouse, enum judge_mode mode)
{
    struct world *world = service->world;
    size_t count = service->cloud->tenant->lakehouses.count;
    struct requested_targets requested = {0};
    do {
        struct requested_target target = random_target(service, lakehouse, mode);
        add_target(world, targets, &target, name_or_id(world, 'l', ID_LAKEHOUSE, lakehouse->index));
        LIST_ADD(world->arena, &requested, target);
    } while (lakehouse++->index + 1 < count && rng_chance(&world->rng, 200));
    return requested;
}

/* Half of the jobs ask for nothing beyond Fabric's report, and so rest on the service's memory. */
static void add_levels(struct rng *rng, cJSON *request, struct accepted_job *accepted)
{
    static const char *const verify_names[] = {"fabric", "onelake", "sql"};
    static const enum level levels[] = {LEVEL_REPORTED, LEVEL_CONSISTENT, LEVEL_CONSISTENT,
                                        LEVEL_VISIBLE,  LEVEL_VISIBLE,    LEVEL_VISIBLE};
    enum level least = accepted->mode == MODE_SYNC ? LEVEL_REPORTED : LEVEL_CONSISTENT;
    accepted->verify = least;
    if (rng_chance(rng, 500))
        return;
    if (rng_chance(rng, 400)) {
        accepted->min_evidence = (enum level)rng_between(rng, LEVEL_REPORTED, LEVEL_VERIFIED);
        json_add_text(request, "min_evidence", level_names[accepted->min_evidence]);
    }
    accepted->verify = (enum level)clamp_i64(accepted->min_evidence, least, LEVEL_VISIBLE);
    if (rng_chance(rng, 800)) {
        accepted->verify =
            (enum level)max_i64(accepted->verify, levels[rng_index(rng, COUNT_OF(levels))]);
        json_add_text(request, "verify", verify_names[accepted->verify]);
    }
}

static void submit(struct accepted_jobs *jobs, struct lakehouse *lakehouse, enum judge_mode mode)
{
    struct service *service = jobs->service;
    struct world *world = service->world;
    if (service->is_down)
        return;
    cJSON *request = json_object(world->arena);
    cJSON *targets = cJSON_AddArrayToObject(request, "targets");
    struct accepted_job accepted = {
        .requested = rng_chance(&world->rng, 80) ? ask_for_workspace(service, targets, lakehouse)
                                                 : ask_for_some(service, targets, lakehouse, mode),
        .mode = mode};
    add_levels(&world->rng, request, &accepted);
    json_add_integer(request, "timeout_seconds",
                     rng_chance(&world->rng, 200) ? rng_between(&world->rng, 10, 90)
                                                  : LONG_TIMEOUT_MS / SECOND_MS);
    if (mode == MODE_ONLY_CHANGED)
        cJSON_AddTrueToObject(request, "only_changed");
    if (mode == MODE_CHECK && rng_chance(&world->rng, 700)) {
        accepted.max_lag_ms = rng_between(&world->rng, 1, 200) * SECOND_MS;
        json_add_integer(request, "max_lag_seconds", accepted.max_lag_ms / SECOND_MS);
    }
    enum request_kind kind = mode == MODE_CHECK ? REQUEST_CHECK : REQUEST_SYNC;
    const char *body = json_print(world->arena, request);
    accepted.job = service_submit(service, kind, body);
    world_note(world, SAW_ACCEPTED, "%s %s %s", accepted.job.id, request_kind_names[kind], body);
    job_rules_add(jobs, accepted);
}

void callers_submit(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    submit(jobs, lakehouse,
           rng_chance(&jobs->service->world->rng, 200) ? MODE_ONLY_CHANGED : MODE_SYNC);
}

void callers_submit_by_heads(struct accepted_jobs *jobs, struct lakehouse *lakehouse)
{
    submit(jobs, lakehouse,
           rng_chance(&jobs->service->world->rng, tables_that_passed(lakehouse) ? 600 : 200)
               ? MODE_CHECK
               : MODE_ONLY_CHANGED);
}

void callers_cancel(struct accepted_jobs *jobs)
{
    struct service *service = jobs->service;
    size_t age = rng_index(&service->world->rng, 3);
    if (service->is_down || age >= jobs->count)
        return;
    struct accepted_job *accepted = &jobs->items[jobs->count - 1 - age];
    world_note(service->world, SAW_CANCEL, "%s", accepted->job.id);
    accepted->may_fail = true;
    service_cancel(service, accepted->job.id);
}
