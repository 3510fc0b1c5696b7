/* The doctor's checks of what the identity can reach in Fabric, by the look-ups of a sync. */
#include "lakesync/cli/doctor.h"
#include "lakesync/onelake/storage.h"
#include "lakesync/sql/catalog_cache.h"
#include "lakesync/worker/item_cache.h"
#include "lakesync/worker/resolve.h"

enum { NAMES_SHOWN_MAX = 5 };

#define ROLE_FIX \
    "In the workspace, open Manage access and make the service's identity a Contributor."

static struct session session_of(const struct doctor *doctor, enum bucket bucket)
{
    return (struct session){&doctor->runtime.engine, .bucket = bucket};
}

/* The item cache pauses in a long list, and limits the pages in all. */
static bool has_more_pages(const struct error *err)
{
    return err->fault == FAULT_PACED && err->retry_at_ms == 0;
}

static bool look_up(const struct doctor *doctor, const char *path, struct items *out,
                    struct error *err)
{
    struct session session = session_of(doctor, BUCKET_GENERAL);
    struct fabric fabric = session_fabric(&session);
    struct listing listing;
    while (!item_cache_get(session.engine->item_cache, &fabric, doctor->arena, NULL, path, 0,
                           &listing, err))
        if (!has_more_pages(err))
            return false;
    *out = listing.items;
    return true;
}

static const char *counted(struct arena *arena, size_t count, const char *noun)
{
    return text_format(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static const char *names_of(struct arena *arena, const struct items *items)
{
    struct texts names = {0};
    EACH(item, items)
        if (names.count < NAMES_SHOWN_MAX)
            LIST_ADD(arena, &names, item->name);
    if (items->count > names.count)
        LIST_ADD(arena, &names, "...");
    return texts_join(arena, &names, ", ");
}

static struct diagnosis found(struct arena *arena, const struct item *item)
{
    return (struct diagnosis){MARK_OK, text_format(arena, "%s (%s)", item->name, item->id)};
}

struct diagnosis doctor_check_fabric(struct doctor *doctor)
{
    struct arena *arena = doctor->arena;
    struct error err;
    if (!look_up(doctor, "/v1/workspaces", &doctor->workspaces, &err)) {
        if (err.code == ERROR_ITEM_NOT_FOUND || err.fault == FAULT_INVALID)
            err.hint = "Check LAKESYNC_FABRIC_URL. It must not end in /v1.";
        return finding_from_error(arena, &err);
    }
    return (struct diagnosis){MARK_OK,
                              text_format(arena, "accepts the identity, which sees %s",
                                          counted(arena, doctor->workspaces.count, "workspace"))};
}

struct diagnosis doctor_check_workspace(struct doctor *doctor)
{
    struct arena *arena = doctor->arena;
    const char *wanted = doctor->target.spec.workspace;
    if (!wanted && doctor->workspaces.count == 0)
        return (struct diagnosis){MARK_FAILED, "the identity has no role in any workspace",
                                  ROLE_FIX};
    if (!wanted)
        return (struct diagnosis){MARK_NOT_RUN, "no WORKSPACE given",
                                  .note = text_format(arena, "The identity sees %s",
                                                      names_of(arena, &doctor->workspaces))};
    /* A look-up by id tells a missing workspace from one that we may not read. */
    struct items candidates = doctor->workspaces;
    struct error err;
    if (guid_is_valid(wanted) &&
        !look_up(doctor, text_format(arena, "/v1/workspaces/%s", wanted), &candidates, &err))
        return finding_from_error(arena, &err);
    const struct item *workspace =
        catalog_pick(arena, &candidates, wanted, "workspace", ERROR_WORKSPACE_NOT_FOUND, &err);
    if (!workspace)
        return finding_from_error(arena, &err);
    doctor->target.ref.workspace_id = workspace->id;
    return found(arena, workspace);
}

/* A Viewer passes every other look-up, and only a Member may list the role assignments. */
struct diagnosis doctor_check_role(struct doctor *doctor)
{
    struct items writable;
    struct error err;
    if (!look_up(doctor, "/v1/workspaces?roles=Admin,Member,Contributor", &writable, &err))
        return finding_from_error(doctor->arena, &err);
    EACH(workspace, &writable)
        if (text_equal(workspace->id, doctor->target.ref.workspace_id))
            return (struct diagnosis){MARK_OK, "Contributor or higher, as a refresh needs"};
    return (struct diagnosis){
        MARK_FAILED, "the identity may look, as a Viewer does, but may not refresh", ROLE_FIX};
}

static struct diagnosis list_lakehouses(const struct doctor *doctor)
{
    struct arena *arena = doctor->arena;
    struct items lakehouses;
    struct error err;
    if (!look_up(
            doctor,
            text_format(arena, "/v1/workspaces/%s/lakehouses", doctor->target.ref.workspace_id),
            &lakehouses, &err))
        return finding_from_error(arena, &err);
    return (struct diagnosis){MARK_NOT_RUN, "no LAKEHOUSE given",
                              .note = text_format(arena, "The workspace holds %s",
                                                  text_or(names_of(arena, &lakehouses), "none"))};
}

struct diagnosis doctor_check_lakehouse(struct doctor *doctor)
{
    struct target *target = &doctor->target;
    if (!target->spec.item || spec_covers_workspace(&target->spec))
        return list_lakehouses(doctor);
    struct session session = session_of(doctor, BUCKET_GENERAL);
    struct error err;
    bool is_ready = false;
    do
        is_ready = resolve_item(&session, doctor->arena, target, &doctor->lakehouse, &err);
    while (!is_ready && has_more_pages(&err));
    if (!doctor->lakehouse.id)
        return finding_from_error(doctor->arena, &err);
    if (!is_ready)
        doctor->endpoint_error = err;
    target->ref.item_id = doctor->lakehouse.id;
    target->ref.item_type = doctor->lakehouse.type;
    target->ref.default_schema = doctor->lakehouse.default_schema;
    target->ref.sql_endpoint_id = doctor->lakehouse.sql_endpoint_id;
    return found(doctor->arena, &doctor->lakehouse);
}

struct diagnosis doctor_check_endpoint(struct doctor *doctor)
{
    if (doctor->endpoint_error.code != ERROR_NONE)
        return finding_from_error(doctor->arena, &doctor->endpoint_error);
    return (struct diagnosis){
        MARK_OK, text_format(doctor->arena, "provisioned (%s)", doctor->lakehouse.sql_endpoint_id)};
}

/* Files are read from another host than listings. Its 404 for a missing file proves access. */
static bool may_read_files(const struct onelake *onelake, struct arena *arena, struct error *err)
{
    return storage_get(onelake, arena, TABLES_PATH "/lakesync-doctor", &(struct bytes){0}, err) ||
           storage_is_absent(err);
}

/* A paused capacity refuses every call to OneLake, while look-ups may still be answered. */
struct diagnosis doctor_check_onelake(struct doctor *doctor)
{
    struct arena *arena = doctor->arena;
    struct session session = session_of(doctor, BUCKET_ONELAKE);
    struct onelake onelake = session_onelake(&session, &doctor->target.ref);
    struct folder_listing listing = {0};
    struct error err;
    enum schemas schemas = endpoint_layout(&doctor->target.ref).schemas;
    if (!onelake_list_tables(&onelake, arena, schemas == SCHEMAS_ON, schemas != SCHEMAS_OFF,
                             &listing, &err) ||
        !may_read_files(&onelake, arena, &err)) {
        if (err.code == ERROR_PERMISSION_DENIED) /* The role has been checked. */
            err.hint = "Have a Fabric administrator turn on the tenant setting that lets apps "
                       "outside Fabric access OneLake.";
        struct diagnosis failure = finding_from_error(arena, &err);
        if (!failure.note && err.code != ERROR_CAPACITY_PAUSED)
            failure.note = "A plain sync can do without OneLake; verify and test tables cannot.";
        return failure;
    }
    return (struct diagnosis){MARK_OK,
                              text_format(arena, "readable (%s), so the capacity is running",
                                          counted(arena, listing.folders.count, "table folder")),
                              .note =
                                  listing.troubles.count > 0 ? listing.troubles.items[0] : NULL};
}

struct diagnosis doctor_check_sql(struct doctor *doctor)
{
    struct arena *arena = doctor->arena;
    struct session session = session_of(doctor, BUCKET_SQL);
    struct fabric fabric = session_fabric(&session);
    struct sql_endpoint endpoint = {&fabric, session.engine->entropy, .ref = &doctor->target.ref};
    struct sql_catalog catalog;
    struct error err;
    if (!catalog_cache_get(session.engine->catalog_cache, arena, &endpoint,
                           &(struct catalog_query){0}, &catalog, &err)) {
        struct diagnosis failure = finding_from_error(arena, &err);
        if (err.fault == FAULT_PACED)
            failure.fix = "Raise LAKESYNC_SQL_QUOTA_PER_MINUTE.";
        failure.note = text_or(failure.note, "Only verify=sql needs this route.");
        return failure;
    }
    size_t versions = 0;
    EACH(table, &catalog)
        versions += table->version.known;
    return (struct diagnosis){
        MARK_OK,
        text_format(arena, "answers, and shows %s, %zu with a version",
                    counted(arena, catalog.count, "table"), versions),
        .note = versions < catalog.count
                    ? "Only the new sync engine gives versions. Without one, verify=sql shows that "
                      "a table is visible, not that it is current."
                    : NULL};
}
