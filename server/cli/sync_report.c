#include "lakesync/cli/sync_report.h"

#include <inttypes.h>

#include "lakesync/cli/terminal.h"
#include "lakesync/jobs/target.h"

enum { NAME_COLUMNS_MIN = 5, COLUMNS_MAX = 48, OUTCOME_COLUMNS_MIN = 9, FRESH_ROWS_MAX = 10 };

/* The values are the codes of ANSI escape sequences. */
enum color { COLOR_BOLD = 1, COLOR_DIM = 2, COLOR_RED = 31, COLOR_GREEN = 32, COLOR_YELLOW = 33 };

struct job_report {
    struct buffer text;
    bool in_color;
    bool shows_all;
};

static int64_t count_of(const cJSON *object, const char *name)
{
    int64_t count = 0;
    return json_to_integer(json_get(object, name), 0, INT32_MAX, &count) ? count : 0;
}

const char *sync_report_label(struct arena *arena, const cJSON *target)
{
    return endpoint_label(arena, &(struct endpoint_ref){
                                     .workspace_id = json_text(target, "workspace_id"),
                                     .workspace_name = json_text(target, "workspace_name"),
                                     .item_id = json_text(target, "item_id"),
                                     .name = json_text(target, "name"),
                                     .sql_endpoint_id = json_text(target, "sql_endpoint_id"),
                                 });
}

static const char *target_progress(struct arena *arena, const cJSON *target)
{
    struct buffer line = {.arena = arena};
    if (target)
        buffer_format(&line, "%s: ", sync_report_label(arena, target));
    buffer_add_text(&line, text_or(json_text(target, "stage"), "queued"));
    const char *fault = NULL;
    JSON_EACH(refresh, json_get(target, "refreshes"))
        fault = json_text(json_get(refresh, "fault"), "code");
    if (fault)
        buffer_format(&line, " (after %s)", fault);
    return line.data;
}

const char *sync_report_progress(struct arena *arena, const cJSON *job)
{
    const cJSON *current = NULL;
    int count = 0;
    int done = 0;
    JSON_EACH(target, json_get(job, "targets")) {
        count++;
        if (text_equal(json_text(target, "stage"), stage_names[STAGE_DONE]))
            done++;
        else if (!current)
            current = target;
    }
    const char *line = target_progress(arena, current);
    return count > 1 ? text_format(arena, "%d of %d done; %s", done, count, line) : line;
}

static const char *escaped_member(const struct job_report *report, const cJSON *object,
                                  const char *name)
{
    return terminal_escape(report->text.arena, text_or(json_text(object, name), "-"));
}

/* The text padded to `columns`, and in color if that is on. */
static const char *cell(const struct job_report *report, enum color color, const char *text,
                        size_t columns)
{
    int padding = (int)max_i64(0, (int64_t)columns - (int64_t)utf8_length(text));
    if (report->in_color)
        text = text_format(report->text.arena, "\033[%dm%s\033[0m", (int)color, text);
    return text_format(report->text.arena, "%s%*s", text, padding, "");
}

static bool has_succeeded(const cJSON *object)
{
    return text_equal(json_text(object, "status"), status_names[STATUS_SUCCEEDED]);
}

static const char *status_cell(const struct job_report *report, const cJSON *object)
{
    return cell(report, has_succeeded(object) ? COLOR_GREEN : COLOR_RED,
                escaped_member(report, object, "status"), 0);
}

static enum color color_of(const cJSON *table)
{
    int outcome = text_index(outcome_names, json_text(table, "outcome"));
    if (outcome == OUTCOME_REFRESHED || outcome == OUTCOME_UNCHANGED)
        return COLOR_GREEN;
    return cJSON_IsTrue(json_get(table, "ignored")) ? COLOR_YELLOW : COLOR_RED;
}

static void add_remark(struct job_report *report, const char *lead, const cJSON *remark)
{
    if (remark)
        buffer_format(&report->text, "%s%s: %s\n", lead, escaped_member(report, remark, "code"),
                      escaped_member(report, remark, "message"));
}

static void add_problem(struct job_report *report, const char *indent, const cJSON *problem)
{
    if (problem)
        buffer_format(
            &report->text, "%s%s %s (%s)\n%s%s %s\n", indent, cell(report, COLOR_RED, "error:", 0),
            escaped_member(report, problem, "message"), escaped_member(report, problem, "code"),
            indent, cell(report, COLOR_BOLD, "hint:", 0), escaped_member(report, problem, "hint"));
}

/* "  (engine V2, serves version 7)", or as much of it as is known. */
static const char *endpoint_note(const struct job_report *report, const cJSON *table)
{
    struct arena *arena = report->text.arena;
    struct texts parts = {0};
    int64_t version = 0;
    if (json_text(table, "engine"))
        LIST_ADD(arena, &parts,
                 text_format(arena, "engine %s", escaped_member(report, table, "engine")));
    if (json_to_integer(json_get(table, "endpoint_version"), 0, INT64_MAX, &version))
        LIST_ADD(arena, &parts, text_format(arena, "serves version %" PRId64, version));
    if (json_text(table, "behind_since"))
        LIST_ADD(arena, &parts,
                 text_format(arena, "%s since %s",
                             text_equal(json_text(table, "outcome"), "unverified") ? "may be behind"
                                                                                   : "behind",
                             escaped_member(report, table, "behind_since")));
    return parts.count > 0 ? text_format(arena, "  (%s)", texts_join(arena, &parts, ", ")) : "";
}

static void add_row(struct job_report *report, const cJSON *table, size_t name_columns,
                    size_t outcome_columns)
{
    const struct job_report plain = {report->text};
    buffer_format(
        &report->text, "  %s  %s  %-10s  %s%s%s\n",
        cell(&plain, COLOR_BOLD, escaped_member(report, table, "name"), name_columns),
        cell(report, color_of(table), escaped_member(report, table, "outcome"), outcome_columns),
        escaped_member(report, table, "evidence"), escaped_member(report, table, "last_synced_at"),
        cJSON_IsTrue(json_get(table, "ignored")) ? "  (ignored)" : "",
        endpoint_note(report, table));
    add_remark(report, "    ", json_get(table, "error"));
}

static size_t widest(const struct job_report *report, const cJSON *tables, const char *member,
                     int64_t least)
{
    int64_t columns = 0;
    JSON_EACH(table, tables)
        columns = max_i64(columns, (int64_t)utf8_length(escaped_member(report, table, member)));
    return (size_t)clamp_i64(columns, least, COLUMNS_MAX);
}

/* Those with this evidence, or with any if it is NULL. */
static int64_t count_fresh(const cJSON *tables, const char *evidence)
{
    int64_t count = 0;
    JSON_EACH(table, tables)
        count += color_of(table) == COLOR_GREEN &&
                 (!evidence || text_equal(json_text(table, "evidence"), evidence));
    return count;
}

static void add_fresh_count(struct job_report *report, const cJSON *tables)
{
    struct arena *arena = report->text.arena;
    struct texts tallies = {0};
    for (const char *const *evidence = evidence_names; *evidence; evidence++) {
        int64_t count = count_fresh(tables, *evidence);
        if (count > 0)
            LIST_ADD(arena, &tallies, text_format(arena, "%" PRId64 " %s", count, *evidence));
    }
    buffer_format(&report->text, "  %" PRId64 " fresh tables (%s); --show-all lists them\n",
                  count_fresh(tables, NULL), texts_join(arena, &tallies, ", "));
}

static void add_tables(struct job_report *report, const cJSON *tables)
{
    static const enum color order[] = {COLOR_RED, COLOR_YELLOW, COLOR_GREEN};
    int64_t fresh = count_fresh(tables, NULL);
    bool lists_fresh = report->shows_all || fresh <= FRESH_ROWS_MAX;
    size_t names = widest(report, tables, "name", NAME_COLUMNS_MIN);
    size_t outcomes = widest(report, tables, "outcome", OUTCOME_COLUMNS_MIN);
    const char *heading = text_format(report->text.arena, "%-*s  %-*s  EVIDENCE    LAST SYNCED",
                                      (int)names, "TABLE", (int)outcomes, "OUTCOME");
    if (cJSON_GetArraySize(tables) > (lists_fresh ? 0 : fresh))
        buffer_format(&report->text, "  %s\n", cell(report, COLOR_DIM, heading, 0));
    for (size_t i = 0; i < COUNT_OF(order); i++)
        JSON_EACH(table, tables)
            if (color_of(table) == order[i] && (lists_fresh || order[i] != COLOR_GREEN))
                add_row(report, table, names, outcomes);
    if (!lists_fresh)
        add_fresh_count(report, tables);
}

static void add_findings(struct job_report *report, const cJSON *target)
{
    JSON_EACH(finding, json_get(target, "findings")) {
        buffer_format(&report->text, "  %s ", cell(report, COLOR_YELLOW, "finding:", 0));
        if (json_text(finding, "table"))
            buffer_format(&report->text, "%s: ", escaped_member(report, finding, "table"));
        buffer_format(
            &report->text, "%s (%s)\n    %s\n", escaped_member(report, finding, "message"),
            escaped_member(report, finding, "code"), escaped_member(report, finding, "hint"));
    }
    if (count_of(target, "findings_omitted") > 0)
        buffer_format(&report->text, "  findings not shown: %" PRId64 "\n",
                      count_of(target, "findings_omitted"));
}

static void add_target(struct job_report *report, const cJSON *target, const cJSON *job)
{
    const char *label =
        terminal_escape(report->text.arena, sync_report_label(report->text.arena, target));
    buffer_format(&report->text, "%s: %s\n", cell(report, COLOR_BOLD, label, 0),
                  status_cell(report, target));
    add_tables(report, json_get(target, "tables"));
    if (count_of(target, "tables_omitted") > 0)
        buffer_format(&report->text, "  and %" PRId64 " more\n",
                      count_of(target, "tables_omitted"));
    add_findings(report, target);
    JSON_EACH(warning, json_get(target, "warnings"))
        add_remark(report, "  warning: ", warning);
    if (!cJSON_Compare(json_get(target, "error"), json_get(job, "error"), true))
        add_problem(report, "  ", json_get(target, "error"));
    buffer_add_text(&report->text, "\n");
}

static void add_verdict(struct job_report *report, const cJSON *job)
{
    static const char *const tallies[] = {"failed",    "missing",   "stale",  "unverified",
                                          "refreshed", "unchanged", "ignored"};
    const cJSON *summary = json_get(job, "summary");
    int64_t tables = count_of(summary, "tables");
    buffer_format(&report->text, "%s %s after %.1f s: %" PRId64 " table%s",
                  text_equal(json_text(job, "kind"), "check") ? "Check" : "Sync",
                  status_cell(report, job), (double)count_of(job, "duration_ms") / 1000, tables,
                  tables == 1 ? "" : "s");
    for (size_t i = 0; i < COUNT_OF(tallies); i++)
        if (count_of(summary, tallies[i]) > 0)
            buffer_format(&report->text, ", %" PRId64 " %s", count_of(summary, tallies[i]),
                          tallies[i]);
    int64_t findings = count_of(summary, "findings");
    if (findings > 0)
        buffer_format(&report->text, "; %" PRId64 " finding%s", findings, findings == 1 ? "" : "s");
    buffer_add_text(&report->text, "\n");
    add_problem(report, "", json_get(job, "error"));
}

const char *sync_report_result(struct arena *arena, const cJSON *job, bool in_color, bool shows_all)
{
    struct job_report report = {{.arena = arena}, in_color, shows_all};
    JSON_EACH(target, json_get(job, "targets"))
        if (!has_succeeded(target))
            add_target(&report, target, job);
    JSON_EACH(target, json_get(job, "targets"))
        if (has_succeeded(target))
            add_target(&report, target, job);
    if (count_of(job, "targets_omitted") > 0)
        buffer_format(&report.text, "and %" PRId64 " more targets\n\n",
                      count_of(job, "targets_omitted"));
    add_verdict(&report, job);
    return report.text.data;
}
