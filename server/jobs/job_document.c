/* A job as the API shows it. */
#include <string.h>

#include "lakesync/jobs/job.h"

static void write_text(struct buffer *out, const char *name, const char *text)
{
    json_write_name(out, name);
    json_write_text(out, text);
}

static void write_integer(struct buffer *out, const char *name, int64_t value)
{
    json_write_name(out, name);
    json_write_integer(out, value);
}

static void write_error(struct buffer *out, const struct job *job, const struct targets *targets)
{
    json_write_name(out, "error");
    if (job->status > STATUS_SUCCEEDED)
        record_show(out, &problem_shape, &job_decisive_target(targets)->error);
    else
        json_write_raw(out, "null");
}

static void write_times(struct buffer *out, const struct job *job)
{
    json_write_name(out, "created_at");
    json_write_time(out, job->created_at_ms);
    json_write_name(out, "finished_at");
    json_write_time(out, job->finished_at_ms);
    if (status_is_final(job->status))
        write_integer(out, "duration_ms", job->finished_at_ms - job->created_at_ms);
    else
        write_text(out, "duration_ms", NULL);
}

static void write_summary(struct buffer *out, const struct targets *targets)
{
    struct summary total = {0};
    EACH(target, targets) {
        total.tables += target->summary.tables;
        total.findings += target->summary.findings;
        total.ignored += target->summary.ignored;
        for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            total.of[outcome] += target->summary.of[outcome];
    }
    json_write_raw(out, "\"summary\":{");
    write_integer(out, "targets", (int64_t)targets->count);
    record_show_members(out, &summary_shape, &total);
    buffer_add_text(out, "}");
}

static void write_target(struct buffer *out, struct target target)
{
    target_keep_outline(&target);
    json_write_raw(out, "{");
    record_show_members(out, &target_shape, &target);
    write_integer(out, "tables_omitted", target.summary.tables - (int64_t)target.results.count);
    write_integer(out, "findings_omitted",
                  target.summary.findings - (int64_t)target.findings.count);
    buffer_add_text(out, "}");
}

const char *job_document(struct arena *arena, const struct job *job, const struct targets *targets)
{
    struct buffer out = {.arena = arena};
    json_write_raw(&out, "{");
    write_text(&out, "id", job->id);
    write_text(&out, "status", status_names[job->status]);
    write_error(&out, job, targets);
    write_times(&out, job);
    write_text(&out, "caller", job->caller);
    json_write_raw(&out, "\"labels\":{");
    EACH(label, &job->labels)
        write_text(&out, label->name, label->value);
    buffer_add_text(&out, "}");
    write_summary(&out, targets);
    json_write_raw(&out, "\"targets\":[");
    EACH(target, targets)
        write_target(&out, *target);
    buffer_add_text(&out, "],\"targets_omitted\":0}");
    return out.data;
}

void job_document_serve(struct buffer *out, const char *document, const struct job *job,
                        const char *base_url)
{
    /* The object is left open, so that a stored document is served without being parsed. */
    buffer_add(out, document, strlen(document) - 1);
    write_text(out, "kind", request_kind_names[job->kind]);
    json_write_name(out, "request");
    json_write_raw(out, text_or(job->request, "null"));
    json_write_name(out, "callback");
    if (job->callback.style == CALLBACK_NONE)
        json_write_raw(out, "null");
    else
        record_show(out, &callback_shape, &job->callback);
    json_write_raw(out, "\"links\":{");
    write_text(out, "self", text_format(out->arena, "%s/jobs/%s", base_url, job->id));
    write_text(out, "result", text_format(out->arena, "%s/jobs/%s/result", base_url, job->id));
    buffer_add_text(out, "}}");
}
