#include "lakesync/jobs/job.h"

#include <assert.h>

#include "lakesync/base/time.h"
#include "lakesync/jobs/plain_request.h"

static const struct field job_fields[] = {
    FIELD("tenant", struct job, tenant),
    FIELD("read_token", struct job, read_token),
    FIELD("created_at", struct job, created_at_ms),
    {"labels", FIELD_LIST, offsetof(struct job, labels), &label_shape},
    {"kind", FIELD_ENUM, offsetof(struct job, kind), .names = request_kind_names},
    FIELD("request_digest", struct job, request_digest),
    {"callback", FIELD_OBJECT, offsetof(struct job, callback), &callback_shape},
};
const struct shape job_shape = SHAPE(struct job, job_fields);

static int64_t timeout_ms(const struct sync_request *request)
{
    if (request->timeout_ms > 0)
        return request->timeout_ms;
    /* The WebHook activity itself gives up after ten minutes. */
    return request->callback.style == CALLBACK_WEBHOOK ? 9 * MINUTE_MS
                                                       : TIMEOUT_SECONDS_USUAL * SECOND_MS;
}

struct job job_new(struct arena *arena, const struct sync_request *request, const char *caller,
                   int64_t now_ms, const struct entropy *entropy)
{
    return (struct job){
        .id = id_new(arena, now_ms, entropy),
        .caller = caller,
        .tenant = request->tenant_id,
        .read_token = id_new_secret(arena, entropy),
        .created_at_ms = now_ms,
        .deadline_at_ms = now_ms + timeout_ms(request),
        .labels = request->labels,
        .callback = request->callback,
        .kind = request->kind,
        .request = plain_request(arena, request),
    };
}

struct targets job_make_targets(struct arena *arena, const struct job *job,
                                const struct target_specs *specs)
{
    struct targets targets = {0};
    EACH(spec, specs) {
        struct target target = {
            .job_id = job->id,
            .position = (int64_t)targets.count * JOB_TARGETS_MAX,
            .siblings = (int64_t)specs->count,
            .tenant = job->tenant,
            .created_at_ms = job->created_at_ms,
            .deadline_at_ms = job->deadline_at_ms,
            .spec = *spec,
            .ref.workspace_id = guid_is_valid(spec->workspace) ? spec->workspace : NULL,
            .ref.workspace_name = guid_is_valid(spec->workspace) ? NULL : spec->workspace,
        };
        /* An endpoint's id is left out until Fabric confirms that it is in this workspace. */
        if (!guid_is_valid(spec->item))
            target.ref.name = spec->item;
        else if (spec->kind != KIND_SQL_ENDPOINT)
            target.ref.item_id = spec->item;
        LIST_ADD(arena, &targets, target);
    }
    return targets;
}

bool job_holds_its_key(const struct job *job, int64_t now_ms)
{
    if (job->status == STATUS_SUCCEEDED)
        return now_ms < job->finished_at_ms + 10 * MINUTE_MS;
    return !status_is_final(job->status);
}

/* The workspace's limit explains a time-out better than the refresh that happened to run then. */
static bool explains_better(const struct target *target, const struct target *other)
{
    return target->is_parked && !other->is_parked &&
           text_equal(target->error.code, other->error.code);
}

const struct target *job_decisive_target(const struct targets *targets)
{
    const struct target *decisive = targets->items;
    EACH(target, targets) {
        assert(status_is_final(target->status));
        if (target->status > decisive->status || explains_better(target, decisive))
            decisive = target;
    }
    return decisive;
}
