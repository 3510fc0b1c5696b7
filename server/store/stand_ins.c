/* What takes the place of each kind of row when it cannot be read. Each assumes the worst. */
#include <stdlib.h>
#include <string.h>

#include "lakesync/jobs/target_end.h"
#include "lakesync/store/damage.h"
#include "lakesync/store/endpoints.h"
#include "lakesync/store/query.h"

/* How much longer a refresh is polled whose timeout is not known. */
#define POLLED_MAX_MS (60 * MINUTE_MS)

static struct problem damaged(const char *message)
{
    return (struct problem){error_code_name(ERROR_STORE_DAMAGED), message};
}

/* The id in a tenant_key. */
static const char *id_in(struct tx *tx, const char *key)
{
    return text_format(tx->arena, "%.*s", (int)strcspn(key, "@"), key);
}

/* An id begins with its time, as in "0190a1b2-c3d4". */
static int64_t time_in(const char *id)
{
    char *rest = NULL;
    uint64_t high = (uint32_t)strtoull(id, &rest, 16);
    uint64_t low = *rest ? (uint16_t)strtoull(rest + 1, NULL, 16) : 0;
    return max_i64(1, (int64_t)(high << 16 | low));
}

void job_stand_in(struct tx *tx, struct job *job)
{
    damage_note(tx, DAMAGED_JOB, job->id);
    *job = (struct job){.id = job->id,
                        .caller = job->caller,
                        .tenant = "unknown", /* Hides it from readers who are kept to a tenant. */
                        .status = job->status,
                        .created_at_ms = time_in(job->id),
                        .deadline_at_ms = job->deadline_at_ms,
                        .finished_at_ms = job->finished_at_ms};
}

static struct target failed_target(struct arena *arena)
{
    struct target target = {.ref.name = "a target"};
    target_end_damaged(arena, &target);
    return target;
}

const char *document_stand_in(struct tx *tx, const struct job *job)
{
    damage_note(tx, DAMAGED_JOB, job->id);
    struct target target = failed_target(tx->arena);
    target.status = job->status;
    target.error.message = "the job has ended, but its details in lakesync's database were damaged";
    if (job->status == STATUS_SUCCEEDED) {
        target_warn(tx->arena, &target, "details_lost", target.error.message);
        target.error = (struct problem){0};
    }
    return job_document(tx->arena, job, &(struct targets){&target, 1, 1});
}

struct target target_stand_in(struct tx *tx, const char *id)
{
    damage_note(tx, DAMAGED_TARGET, id);
    return failed_target(tx->arena);
}

/* As a target in its queue knows it. */
static struct endpoint_ref ref_in_queue(struct tx *tx, const char *key)
{
    struct rows rows =
        QUERY(tx, "SELECT state FROM targets WHERE queue = $1 LIMIT 1", sql_text(key));
    struct target target = {0};
    if (rows.count > 0 && tx_unpack(tx, &target_shape, rows.items[0][0], &target))
        return target.ref;
    return (struct endpoint_ref){0};
}

bool refresh_stand_in(struct tx *tx, const char *key, struct refresh *out)
{
    damage_note(tx, DAMAGED_REFRESH, key);
    struct rows rows =
        QUERY(tx, "SELECT workspace, stage, api, operation, queued_at FROM refreshes WHERE id = $1",
              sql_text(key));
    const char *const *cells = rows.count > 0 ? rows.items[0] : (const char *[5]){0};
    struct endpoint_ref ref = ref_in_queue(tx, key);
    ref.sql_endpoint_id = id_in(tx, key);
    ref.workspace_id = cells[0] ? id_in(tx, cells[0]) : ref.workspace_id;
    *out = refresh_queued(text_copy(tx->arena, tenant_of_key(key)), &ref, tx->now_ms);
    int stage = text_index(refresh_stage_names, cells[1]);
    if (stage == REFRESH_QUEUED || stage == REFRESH_PARKED)
        return true;
    int api = text_index(refresh_api_names, cells[2]);
    out->stage = api >= 0 && cells[3] ? REFRESH_POLLING : REFRESH_STARTING;
    out->operation = (struct operation){.api = (enum refresh_api)max_i64(0, api), .id = cells[3]};
    out->target_count = 1;
    /* Too early a start only makes later judgements more careful. */
    out->sent_at_ms = clamp_i64(cell_integer(cells[4]), tx->now_ms - DAY_MS, tx->now_ms);
    out->timeout_ms = tx->now_ms - out->sent_at_ms + POLLED_MAX_MS;
    return ref.workspace_id;
}

struct refresh_result result_stand_in(struct tx *tx, const char *id)
{
    damage_note(tx, DAMAGED_RESULT, id);
    return (struct refresh_result){
        .fault = FAULT_LOST,
        .attempt = {.sent_at_ms = tx->now_ms,
                    .finished_at_ms = tx->now_ms,
                    .fault = damaged("the refresh's result in lakesync's database was damaged")}};
}

/* A refresh's number is at least the time of its end, so this one precedes all that are to come. */
static int64_t latest_refresh(const struct tx *tx)
{
    return tx->now_ms - 1;
}

struct endpoint endpoint_stand_in(struct tx *tx, const char *key)
{
    damage_note(tx, DAMAGED_ENDPOINT, key);
    return (struct endpoint){.tenant = text_copy(tx->arena, tenant_of_key(key)),
                             .ref.sql_endpoint_id = id_in(tx, key),
                             .newest_refresh = latest_refresh(tx),
                             .lost_refresh = latest_refresh(tx)};
}

struct health health_stand_in(struct tx *tx, const char *key)
{
    damage_note(tx, DAMAGED_ENDPOINT, key);
    struct error err;
    error_format(&err, ERROR_STORE_DAMAGED,
                 "the record of its health in lakesync's database was damaged");
    return (struct health){HEALTH_FAILING, tx->now_ms, problem_from_error(tx->arena, &err)};
}

struct table_history history_stand_in(struct tx *tx, const char *endpoint_key, const char *name,
                                      bool was_failing)
{
    damage_note(tx, DAMAGED_HISTORY, endpoint_key);
    struct table_history history = table_history_in_doubt(name, latest_refresh(tx));
    if (was_failing)
        history.failure = history.sql_failure = (struct table_failure){
            .outcome = OUTCOME_FAILED,
            .error = damaged("it was failing, and the record of why in lakesync's database was "
                             "damaged"),
            .since_ms = tx->now_ms,
            .refresh = latest_refresh(tx),
            .failed_at_ms = tx->now_ms};
    return history;
}
