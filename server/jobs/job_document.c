#include <stdlib.h>
#include <string.h>

#include "lakesync/jobs/job.h"

static void add_error(cJSON *document, const struct job *job, const struct targets *targets)
{
    if (job->status > STATUS_SUCCEEDED)
        record_show(cJSON_AddObjectToObject(document, "error"), &problem_shape,
                    &job_decisive_target(targets)->error);
    else
        cJSON_AddNullToObject(document, "error");
}

static void add_summary(cJSON *document, const struct targets *targets)
{
    struct summary total = {0};
    EACH(target, targets) {
        total.tables += target->summary.tables;
        total.ignored += target->summary.ignored;
        for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            total.of[outcome] += target->summary.of[outcome];
    }
    cJSON *summary = cJSON_AddObjectToObject(document, "summary");
    json_add_integer(summary, "targets", (int64_t)targets->count);
    record_show(summary, &summary_shape, &total);
}

static void add_target(cJSON *array, struct target target)
{
    target_keep_outline(&target);
    cJSON *object = json_append_object(array);
    record_show(object, &target_shape, &target);
    json_add_integer(object, "tables_omitted",
                     target.summary.tables - (int64_t)target.results.count);
}

cJSON *job_document(struct arena *arena, const struct job *job, const struct targets *targets)
{
    cJSON *document = json_object(arena);
    json_add_text(document, "id", job->id);
    json_add_text(document, "status", status_names[job->status]);
    add_error(document, job, targets);
    json_add_time(document, "created_at", job->created_at_ms);
    json_add_time(document, "finished_at", job->finished_at_ms);
    if (status_is_final(job->status))
        json_add_integer(document, "duration_ms", job->finished_at_ms - job->created_at_ms);
    else
        cJSON_AddNullToObject(document, "duration_ms");
    json_add_text(document, "caller", job->caller);
    cJSON *labels = cJSON_AddObjectToObject(document, "labels");
    EACH(label, &job->labels)
        json_add_text(labels, label->name, label->value);
    add_summary(document, targets);
    cJSON *array = cJSON_AddArrayToObject(document, "targets");
    EACH(target, targets)
        add_target(array, *target);
    json_add_integer(document, "targets_omitted", 0);
    return document;
}

/* A target, taken apart from the table rows that have yet to find room. */
struct piece {
    cJSON *target;
    cJSON *rows;
    bool kept;
};

struct pieces {
    LIST_OF(struct piece);
};

/* Takes the value's printed size out of the room, if it fits. Slack is for commas and counts. */
static bool fits(const cJSON *value, size_t slack, size_t *room)
{
    char *text = cJSON_PrintUnformatted(value);
    size_t size = strlen(text) + slack;
    cJSON_free(text);
    if (size > *room)
        return false;
    *room -= size;
    return true;
}

static bool is_fresh_row(const cJSON *row)
{
    int outcome = text_index(outcome_names, json_text(row, "outcome"));
    return outcome == OUTCOME_REFRESHED || outcome == OUTCOME_UNCHANGED ||
           cJSON_IsTrue(json_get(row, "ignored"));
}

static void fill(struct pieces *pieces, bool problems_only, size_t *room)
{
    EACH(piece, pieces)
        if (!piece->kept && (!problems_only || json_get(piece->target, "error")))
            piece->kept = fits(piece->target, 10, room);
    EACH(piece, pieces) {
        cJSON *tables = json_get(piece->target, "tables");
        for (cJSON *row = json_first(piece->rows); row && piece->kept;
             row = json_first(piece->rows)) {
            if ((problems_only && is_fresh_row(row)) || !fits(row, 1, room))
                break;
            cJSON_AddItemToArray(tables, cJSON_DetachItemViaPointer(piece->rows, row));
        }
    }
}

/* The counts are the last members, so they keep their place. */
static void add_to_count(cJSON *object, const char *name, int64_t more)
{
    int64_t count = 0;
    if (json_to_integer(json_get(object, name), 0, INT32_MAX, &count)) {
        cJSON_DeleteItemFromObjectCaseSensitive(object, name);
        json_add_integer(object, name, count + more);
    }
}

/* Leaves an empty array in the member's place. */
static cJSON *take_elements(cJSON *object, const char *name)
{
    cJSON *taken = cJSON_CreateArray();
    cJSON *array = json_get(object, name);
    taken->child = array->child;
    array->child = NULL;
    return taken;
}

static void drop_rows(cJSON *target, cJSON *rows)
{
    add_to_count(target, "tables_omitted", cJSON_GetArraySize(rows));
    cJSON_Delete(rows);
}

static void trim(struct arena *arena, cJSON *document, size_t room)
{
    struct pieces pieces = {0};
    cJSON *targets = take_elements(document, "targets");
    JSON_EACH(target, targets)
        LIST_ADD(arena, &pieces, (struct piece){target, take_elements(target, "tables")});
    if (fits(document, 10, &room)) {
        fill(&pieces, true, &room);
        fill(&pieces, false, &room);
    }
    EACH(piece, &pieces) {
        drop_rows(piece->target, piece->rows);
        if (piece->kept)
            cJSON_AddItemToArray(json_get(document, "targets"),
                                 cJSON_DetachItemViaPointer(targets, piece->target));
    }
    add_to_count(document, "targets_omitted", cJSON_GetArraySize(targets));
    cJSON_Delete(targets);
}

const char *job_document_print(struct arena *arena, cJSON *document, size_t size_max)
{
    const char *text = json_print(arena, document);
    if (strlen(text) <= size_max)
        return text;
    trim(arena, document, size_max);
    return json_print(arena, document);
}

const char *job_document_print_brief(struct arena *arena, cJSON *document)
{
    JSON_EACH(target, json_get(document, "targets"))
        drop_rows(target, take_elements(target, "tables"));
    return job_document_print(arena, document, BRIEF_SIZE_MAX);
}

void job_document_serve(struct buffer *out, const char *document, const struct job *job,
                        const char *base_url)
{
    cJSON *more = json_object(out->arena);
    if (job->callback.style == CALLBACK_NONE)
        cJSON_AddNullToObject(more, "callback");
    else
        record_show(cJSON_AddObjectToObject(more, "callback"), &callback_shape, &job->callback);
    cJSON *links = cJSON_AddObjectToObject(more, "links");
    json_add_text(links, "self", text_format(out->arena, "%s/jobs/%s", base_url, job->id));
    json_add_text(links, "result", text_format(out->arena, "%s/jobs/%s/result", base_url, job->id));
    /* Two objects become one, so that a stored document is served without being parsed. */
    buffer_add(out, document, strlen(document) - 1);
    buffer_add_text(out, ",");
    buffer_add_text(out, json_print(out->arena, more) + 1);
}
