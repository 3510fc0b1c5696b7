#include "lakesync/handlers/endpoint_document.h"

#include "lakesync/store/histories.h"
#include "lakesync/tables/remembered.h"

enum { FAILING_SHOWN_MAX = 100 };

static void write_ignored(struct buffer *out, const struct table_history *history)
{
    json_write_name(out, "ignored");
    json_write_raw(out, history->is_ignored ? "true" : "false");
}

static void write_failing(struct buffer *out, const struct table_histories *failing, int64_t count)
{
    json_write_raw(out, "\"failing_tables\":[");
    EACH(history, failing) {
        json_write_raw(out, "{\"name\":");
        json_write_text(out, history->name);
        write_ignored(out, history);
        record_show_members(out, &table_failure_shape, table_history_failure(history));
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "],\"failing_tables_omitted\":");
    json_write_integer(out, max_i64(0, count - (int64_t)failing->count));
}

static void write_problem(struct buffer *out, const struct shape *shape, struct problem problem)
{
    json_write_name(out, "error");
    if (problem.code)
        record_show(out, shape, &problem);
    else
        json_write_raw(out, "null");
}

void endpoint_write_members(struct tx *tx, struct buffer *out, const char *key,
                            const struct endpoint *endpoint)
{
    int64_t count = endpoint->failing_tables + endpoint->ignored_tables;
    struct table_histories failing = count > 0 ? histories_load_failing(tx, key, FAILING_SHOWN_MAX)
                                               : (struct table_histories){0};
    record_show_members(out, &endpoint_shape, endpoint);
    record_show_members(out, &health_shape, &endpoint->health);
    write_problem(out, &problem_shape, endpoint_error(tx->arena, endpoint, &failing));
    json_write_name(out, "behind_since");
    json_write_time(out, endpoint->behind_since_ms);
    write_failing(out, &failing, count);
    json_write_name(out, "usual_duration_ms");
    json_write_integer(out, past_runs_usual_duration_ms(&endpoint->runs));
}

static void write_version(struct buffer *out, const char *name, bool is_known, int64_t version)
{
    json_write_name(out, name);
    if (is_known)
        json_write_integer(out, version);
    else
        json_write_raw(out, "null");
}

static const char *state_of(const struct table_history *history)
{
    const struct table_failure *failure = table_history_failure(history);
    if (failure)
        return outcome_names[failure->outcome];
    return table_history_has_passed_head(history) ? "synced" : "unverified";
}

void endpoint_write_table(struct arena *arena, struct buffer *out,
                          const struct table_history *history)
{
    const struct table_failure *failure = table_history_failure(history);
    const struct maybe_integer *shown = &history->sql_failure.shown;
    json_write_raw(out, "{\"name\":");
    json_write_text(out, history->name);
    json_write_name(out, "state");
    json_write_text(out, state_of(history));
    write_ignored(out, history);
    json_write_name(out, "failing_since");
    json_write_time(out, failure ? failure->since_ms : 0);
    write_problem(out, &remark_shape, failure ? failure->error : (struct problem){0});
    json_write_name(out, "behind_since");
    json_write_time(out, history->behind_since_ms);
    write_version(out, "delta_version", history->head.etag, history->head.commit.version);
    write_version(out, "passed_version", history->passed.etag, history->passed.version);
    write_version(out, "endpoint_version", shown->known, shown->value);
    json_write_name(out, "evidence");
    json_write_text(out, history->passed.etag ? evidence_names[history->passed.evidence] : NULL);
    json_write_raw(out, "\"findings\":[");
    struct findings findings = remembered_findings(arena, history);
    EACH(finding, &findings)
        record_show(out, &finding_shape, finding);
    buffer_add_text(out, "]}");
}
