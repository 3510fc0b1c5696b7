#include "lakesync/cli/sync_answer.h"

#include "lakesync/base/id.h"
#include "lakesync/cli/remote.h"

static bool all_targets_succeeded(const cJSON *job)
{
    const cJSON *targets = json_get(job, "targets");
    JSON_EACH(target, targets)
        if (!text_equal(json_text(target, "status"), status_names[STATUS_SUCCEEDED]))
            return false;
    return json_first(targets) && !json_get(job, "error");
}

bool sync_answer_read(struct arena *arena, const struct reply *reply, const char *id,
                      struct sync_answer *out, struct error *err)
{
    const cJSON *job = json_parse(arena, reply->body, reply->body_size, err);
    if (reply->status != 200 && reply->status != 202)
        return remote_refused(reply->status, job, err);
    const char *its_id = text_or(json_text(job, "id"), "");
    int status = text_index(status_names, json_text(job, "status"));
    if (!guid_is_valid(its_id) || (id && !text_equal(id, its_id)) || status < 0 ||
        (status == STATUS_SUCCEEDED && !all_targets_succeeded(job))) {
        error_format(err, ERROR_BAD_UPSTREAM_RESPONSE,
                     "the service's answer cannot be read as the job, so freshness is unknown");
        err->hint = "Check that the URL after --server leads to lakesync.";
        return false;
    }
    *out = (struct sync_answer){job, its_id, (enum status)status};
    return true;
}
