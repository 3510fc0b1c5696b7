/* A round of a watch: find the endpoints that its request means now, within its caller's rights. */
#include "lakesync/jobs/job.h"
#include "lakesync/store/watches.h"
#include "lakesync/worker/name_cache.h"
#include "lakesync/worker/resolve.h"
#include "lakesync/worker/step.h"
#include "lakesync/worker/target_names.h"

/* Only "*" is looked up in every round. A target that names one item is trusted for this long. */
#define RESOLVED_MAX_MS (10 * MINUTE_MS)
#define ROUND_MAX_MS (5 * MINUTE_MS)

struct round {
    const struct step *step;
    int64_t now_ms;
    bool is_loaded;
    struct watch watch;
    struct sync_request request;
    struct watched_list known;

    struct watched_list found;
    bool *is_settled;     /* For each target: whether `found` has all of its endpoints. */
    struct problem error; /* The first. */
    struct texts workspaces;
    int64_t retry_at_ms; /* If a look-up has to wait for its turn. */
};

static void load(struct tx *tx, void *context)
{
    struct round *self = context;
    self->is_loaded = watch_load(tx, task_subject(self->step->task), &self->watch);
    self->known = watched_of_watch(tx, self->watch.name);
}

static void note_error(struct round *self, const struct error *err)
{
    struct arena *arena = self->step->arena;
    if (err->fault == FAULT_PACED)
        self->retry_at_ms = max_i64(self->retry_at_ms, err->retry_at_ms);
    else if (!self->error.code)
        self->error = problem_from_error(arena, err);
}

/* A row that needs no new look-up. With `item_id`, only one of that item. */
static const struct watched *find_trusted(const struct round *self, int64_t position,
                                          const char *item_id)
{
    EACH(row, &self->known) {
        int64_t trusted_ms = row->trouble.code ? self->request.schedule.every_ms : RESOLVED_MAX_MS;
        if (row->position == position && (!item_id || text_equal(row->ref.item_id, item_id)) &&
            self->now_ms < row->resolved_at_ms + trusted_ms)
            return row;
    }
    return NULL;
}

static bool add_found(struct round *self, struct watched row, struct error *err)
{
    if (self->found.count == JOB_TARGETS_MAX)
        return FAIL(err, ERROR_TOO_LARGE, "the watch covers more than %d items", JOB_TARGETS_MAX);
    struct name_cache *names = self->step->engine->name_cache;
    if (names && !row.ref.workspace_name)
        row.ref.workspace_name =
            name_cache_get(names, self->step->arena, row.tenant, row.ref.workspace_id);
    LIST_ADD(self->step->arena, &self->found, row);
    return true;
}

/* `item` is NULL if the target names it. A list does not always give an item's endpoint. */
static bool add_item(struct round *self, struct session *session, struct target target,
                     const struct item *item, struct error *err)
{
    const struct engine *engine = self->step->engine;
    struct arena *arena = self->step->arena;
    struct item resolved = item ? *item : (struct item){0};
    if (resolved.provisioning != PROVISIONING_DONE) {
        const struct watched *trusted = item ? find_trusted(self, target.position, item->id) : NULL;
        if (trusted)
            return add_found(self, *trusted, err);
        target.spec.item = item ? item->id : target.spec.item;
        if (!resolve_item(session, arena, &target, &resolved, err))
            return false;
    }
    target.ref = resolve_ref(&target, &resolved);
    target_names_keep(engine, arena, &target);
    target_names_recall(engine, arena, &target);
    return add_found(self,
                     (struct watched){self->watch.name, target.position, target.tenant, target.ref,
                                      self->now_ms, self->now_ms, .owed_since_ms = self->now_ms},
                     err);
}

/* Gives whether it has found all of the target's endpoints. */
static bool resolve_target(struct round *self, struct target *target, struct error *err)
{
    struct arena *arena = self->step->arena;
    struct session session = {self->step->engine, target->tenant, .is_optional = true};
    struct items items;
    if (!resolve_workspace(&session, arena, target, err))
        return false;
    if (!spec_covers_workspace(&target->spec))
        return add_item(self, &session, *target, NULL, err);
    if (!resolve_all(&session, arena, target, &items, err))
        return false;
    bool has_all = true;
    EACH(item, &items) {
        struct error fault;
        if (!add_item(self, &session, *target, item, &fault)) {
            *err = fault;
            has_all = false;
        }
    }
    return has_all;
}

/* An empty workspace, and one that the caller may not use, have no endpoints to keep watching. */
static bool rules_out_all(const struct target *target, const struct error *err)
{
    return err->code == ERROR_FORBIDDEN ||
           (spec_covers_workspace(&target->spec) && text_equal(err->cause, CAUSE_NO_ITEMS));
}

static void find_endpoints(struct round *self, struct target *target, bool has_rights)
{
    const struct watched *trusted =
        spec_covers_workspace(&target->spec) ? NULL : find_trusted(self, target->position, NULL);
    target->ref.workspace_id = trusted ? trusted->ref.workspace_id : target->ref.workspace_id;
    const char *workspace_id = target->ref.workspace_id;
    struct error err;
    bool is_found;
    if (!has_rights ||
        (workspace_id && !workspace_is_allowed(&target->allowed_workspaces, workspace_id)))
        is_found = FAIL(&err, ERROR_FORBIDDEN, "the caller %s may not watch this workspace",
                        self->watch.caller);
    else
        is_found = trusted ? add_found(self, *trusted, &err) : resolve_target(self, target, &err);
    if (!is_found) {
        error_prefix(&err, "%s/%s", target->spec.workspace, target->spec.item);
        note_error(self, &err);
    }
    self->is_settled[target->position] = is_found || rules_out_all(target, &err);
    LIST_ADD(self->step->arena, &self->workspaces,
             text_or(target->ref.workspace_id, target->spec.workspace));
}

static void find_all(struct round *self)
{
    struct arena *arena = self->step->arena;
    const struct watch_rights *rights = &self->step->engine->watch_rights;
    struct texts allowed = {0};
    bool has_rights = rights->get && rights->get(rights->self, arena, self->watch.caller,
                                                 self->request.tenant_id, &allowed);
    struct job job = {.tenant = self->request.tenant_id, .created_at_ms = self->watch.round_at_ms};
    struct targets targets = job_make_targets(arena, &job, &self->request.targets);
    self->is_settled = arena_alloc(arena, targets.count * sizeof *self->is_settled);
    EACH(target, &targets) {
        target->position = target - targets.items;
        target->allowed_workspaces = allowed;
        target->look_up_after_ms = self->now_ms - RESOLVED_MAX_MS;
        find_endpoints(self, target, has_rights);
    }
}

static const struct watched *find_row(const struct watched_list *list, const struct watched *wanted)
{
    EACH(row, list)
        if (row->position == wanted->position &&
            text_equal(row->ref.sql_endpoint_id, wanted->ref.sql_endpoint_id))
            return row;
    return NULL;
}

/* The health is worked out here too, as a look that hangs cannot do it. */
static void update_row(struct tx *tx, const struct round *self, struct watched *row)
{
    const struct watched *found = find_row(&self->found, row);
    bool has_target = (size_t)row->position < self->request.targets.count;
    if (has_target && !found && self->is_settled[row->position]) {
        watched_delete(tx, row);
        return;
    }
    if (!has_target) {
        row->trouble = watch_damage();
        row->is_lasting = true;
    }
    int64_t max_lag_ms = has_target ? self->request.targets.items[row->position].max_lag_ms : 0;
    bool is_renewed = found && (found->resolved_at_ms > row->resolved_at_ms + RESOLVED_MAX_MS / 2 ||
                                !record_equal(&endpoint_ref_shape, &found->ref, &row->ref));
    if (is_renewed) {
        row->ref = found->ref;
        row->resolved_at_ms = found->resolved_at_ms;
    }
    bool is_unseen = row->state == HEALTH_HEALTHY && watched_is_unseen(row, max_lag_ms, tx->now_ms);
    if (is_renewed || is_unseen)
        watched_save(tx, row, max_lag_ms);
}

static void save(struct tx *tx, void *context)
{
    struct round *self = context;
    struct watch *watch = &self->watch;
    if (!self->is_loaded) {
        task_delete(tx, self->step->task->id);
        return;
    }
    struct watched_list rows = watched_of_watch(tx, watch->name);
    EACH(row, &rows)
        update_row(tx, self, row);
    EACH(row, &self->found)
        if (!find_row(&rows, row))
            watched_insert(tx, row);
    bool is_unfinished = self->retry_at_ms != 0;
    if (is_unfinished && tx->now_ms > watch->round_at_ms + ROUND_MAX_MS)
        self->error =
            (struct problem){"quota", "Fabric's quota leaves no room to look up its items",
                             "Watch fewer workspaces, or raise LAKESYNC_QUOTA_PER_MINUTE."};
    if (!is_unfinished || self->error.code)
        watch->error = self->error;
    if (!is_unfinished)
        watch_drop_retired(tx, watch->name);
    watch->workspaces = self->workspaces;
    watch->resolved_at_ms = is_unfinished ? watch->resolved_at_ms : tx->now_ms;
    watch->round_at_ms = is_unfinished ? watch->round_at_ms : 0;
    if (watch->request)
        watch_save(tx, watch);
    task_schedule(tx, self->step->task->id, TASK_WATCH,
                  is_unfinished
                      ? self->retry_at_ms
                      : self->now_ms + min_i64(self->request.schedule.every_ms, ROUND_MAX_MS));
}

void step_watch(const struct step *step)
{
    struct round self = {step, step_moment(step).now_ms};
    if (!step_read(step, load, &self))
        return;
    if (self.watch.round_at_ms == 0)
        self.watch.round_at_ms = self.now_ms - 1;
    if (self.is_loaded && watch_read_request(step->arena, &self.watch, &self.request))
        find_all(&self);
    else
        self.request = (struct sync_request){.schedule.every_ms = ROUND_MAX_MS};
    step_write(step, LAZY, save, &self);
}
