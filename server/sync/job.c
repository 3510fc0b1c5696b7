#include "lakesync/sync/job.h"

#include "lakesync/base/id.h"
#include "lakesync/base/time.h"

static const struct field job_fields[] = {
    FIELD("tenant", struct job, tenant),
    FIELD("read_token", struct job, read_token),
    FIELD("created_at", struct job, created_at_ms),
    {"labels", FIELD_LIST, offsetof(struct job, labels), &label_shape},
    FIELD("request_digest", struct job, request_digest),
};
const struct shape job_shape = SHAPE(struct job, job_fields);

struct targets job_make_targets(struct arena *arena, const struct job *job,
                                const struct wishes_list *wishes)
{
    struct targets targets = {0};
    EACH(wish, wishes) {
        struct target target = {
            .job_id = job->id,
            .position = (int64_t)targets.count * JOB_TARGETS_MAX,
            .siblings = (int64_t)wishes->count,
            .tenant = job->tenant,
            .created_at_ms = job->created_at_ms,
            .deadline_at_ms = job->deadline_at_ms,
            .wishes = *wish,
            .place.workspace_id = guid_is_valid(wish->workspace) ? wish->workspace : NULL,
        };
        /* An endpoint's id is left out until Fabric confirms that it is in this workspace. */
        if (!guid_is_valid(wish->item))
            target.place.name = wish->item;
        else if (wish->kind != KIND_SQL_ENDPOINT)
            target.place.item_id = wish->item;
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

enum status job_verdict(const struct targets *targets)
{
    enum status verdict = targets->count > 0 ? STATUS_SUCCEEDED : STATUS_FAILED;
    EACH(target, targets) {
        if (target->status == STATUS_CANCELED)
            return STATUS_CANCELED;
        if (target->status != STATUS_SUCCEEDED)
            verdict = STATUS_FAILED;
    }
    return verdict;
}
