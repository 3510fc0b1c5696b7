#include "callers.h"

#include "lakesync/base/json.h"

static struct claim invent_claim(struct service *service, struct lakehouse *lakehouse)
{
    struct dice *dice = &service->world->dice;
    struct claim claim = {lakehouse, {.tables = ALL_TABLES}};
    claim.order.is_selective = dice_chance(dice, 500);
    claim.order.recreates = service->settings.refresh_api == API_OFFICIAL && dice_chance(dice, 200);
    if (claim.order.is_selective)
        claim.order.tables = (unsigned)dice_between(dice, 1, ALL_TABLES);
    else if (dice_chance(dice, 250))
        claim.ignored = 1U << dice_index(dice, TABLE_COUNT);
    return claim;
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
    return dice_chance(&world->dice, 500) ? text_format(world->arena, "%c%zu", initial, index)
                                          : lake_id(world->arena, kind, index);
}

static void add_target(struct world *world, cJSON *targets, const struct claim *claim,
                       const char *lakehouse)
{
    cJSON *target = json_append_object(targets);
    json_add_text(target, "workspace",
                  name_or_id(world, 'w', ID_WORKSPACE, claim->lakehouse->workspace));
    json_add_text(target, "lakehouse", lakehouse);
    add_tables(world->arena, target, "tables", claim->order.is_selective ? claim->order.tables : 0);
    add_tables(world->arena, target, "ignore_tables", claim->ignored);
    if (claim->order.recreates)
        cJSON_AddTrueToObject(target, "recreate_tables");
}

static struct claims ask_for_workspace(struct service *service, cJSON *targets,
                                       struct lakehouse *lakehouse)
{
    struct claims claims = {0};
    struct order everything = {.tables = ALL_TABLES};
    add_target(service->world, targets, &(struct claim){lakehouse, everything}, "*");
    EACH(other, &service->gateway->lake->lakehouses)
        if (other->workspace == lakehouse->workspace)
            LIST_ADD(service->world->arena, &claims, (struct claim){other, everything});
    return claims;
}

static struct claims ask_for_some(struct service *service, cJSON *targets,
                                  struct lakehouse *lakehouse)
{
    struct world *world = service->world;
    size_t count = service->gateway->lake->lakehouses.count;
    struct claims claims = {0};
    do {
        struct claim claim = invent_claim(service, lakehouse);
        add_target(world, targets, &claim, name_or_id(world, 'l', ID_LAKEHOUSE, lakehouse->index));
        LIST_ADD(world->arena, &claims, claim);
    } while (lakehouse++->index + 1 < count && dice_chance(&world->dice, 200));
    return claims;
}

void callers_submit(struct ledger *ledger, struct lakehouse *lakehouse)
{
    struct service *service = ledger->service;
    struct world *world = service->world;
    if (service->is_down)
        return;
    cJSON *request = json_object(world->arena);
    cJSON *targets = cJSON_AddArrayToObject(request, "targets");
    struct claims claims = dice_chance(&world->dice, 80)
                               ? ask_for_workspace(service, targets, lakehouse)
                               : ask_for_some(service, targets, lakehouse);
    json_add_integer(request, "timeout_seconds",
                     dice_chance(&world->dice, 200) ? dice_between(&world->dice, 10, 90)
                                                    : PATIENT_TIMEOUT_MS / SECOND_MS);
    const char *body = json_print(world->arena, request);
    struct job job = service_submit(service, body);
    world_note(world, SAW_ACCEPTED, "%s %s", job.id, body);
    ledger_add(ledger, job, claims);
}

void callers_cancel(struct ledger *ledger)
{
    struct service *service = ledger->service;
    size_t age = dice_index(&service->world->dice, 3);
    if (service->is_down || age >= ledger->count)
        return;
    struct entry *entry = &ledger->items[ledger->count - 1 - age];
    world_note(service->world, SAW_CANCEL, "%s", entry->job.id);
    entry->is_excused = true;
    service_cancel(service, entry->job.id);
}
