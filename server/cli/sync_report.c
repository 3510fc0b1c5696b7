#include "lakesync/cli/sync_report.h"

#include <inttypes.h>

#include "lakesync/cli/terminal.h"
#include "lakesync/jobs/target.h"

enum { NAME_COLUMNS_MIN = 5, COLUMNS_MAX = 48, OUTCOME_COLUMNS_MIN = 9 };

/* By their numbers in an escape sequence. */
enum ink { INK_BOLD = 1, INK_DIM = 2, INK_RED = 31, INK_GREEN = 32, INK_YELLOW = 33 };

struct page {
    struct buffer text;
    bool in_color;
};

static int64_t count_of(const cJSON *object, const char *name)
{
    int64_t count = 0;
    return json_to_integer(json_get(object, name), 0, INT32_MAX, &count) ? count : 0;
}

static const char *label_of(const cJSON *target)
{
    return text_or(json_text(target, "name"), json_text(target, "sql_endpoint_id"));
}

static const char *target_progress(struct arena *arena, const cJSON *target)
{
    struct buffer line = {.arena = arena};
    if (label_of(target))
        buffer_format(&line, "%s: ", label_of(target));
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

static const char *safe(const struct page *page, const cJSON *object, const char *name)
{
    return terminal_escape(page->text.arena, text_or(json_text(object, name), "-"));
}

/* Pads to `columns`, and paints. */
static const char *cell(const struct page *page, enum ink ink, const char *text, size_t columns)
{
    int padding = (int)max_i64(0, (int64_t)columns - (int64_t)utf8_length(text));
    if (page->in_color)
        text = text_format(page->text.arena, "\033[%dm%s\033[0m", (int)ink, text);
    return text_format(page->text.arena, "%s%*s", text, padding, "");
}

static bool has_succeeded(const cJSON *object)
{
    return text_equal(json_text(object, "status"), status_names[STATUS_SUCCEEDED]);
}

static const char *status_cell(const struct page *page, const cJSON *object)
{
    return cell(page, has_succeeded(object) ? INK_GREEN : INK_RED, safe(page, object, "status"), 0);
}

static enum ink ink_of(const cJSON *table)
{
    int outcome = text_index(outcome_names, json_text(table, "outcome"));
    if (outcome == OUTCOME_REFRESHED || outcome == OUTCOME_UNCHANGED)
        return INK_GREEN;
    return cJSON_IsTrue(json_get(table, "ignored")) ? INK_YELLOW : INK_RED;
}

static void add_remark(struct page *page, const char *lead, const cJSON *remark)
{
    if (remark)
        buffer_format(&page->text, "%s%s: %s\n", lead, safe(page, remark, "code"),
                      safe(page, remark, "message"));
}

static void add_problem(struct page *page, const char *indent, const cJSON *problem)
{
    if (problem)
        buffer_format(&page->text, "%s%s %s (%s)\n%s%s %s\n", indent,
                      cell(page, INK_RED, "error:", 0), safe(page, problem, "message"),
                      safe(page, problem, "code"), indent, cell(page, INK_BOLD, "hint:", 0),
                      safe(page, problem, "hint"));
}

/* "  (engine V2, serves version 7)", or as much of it as is known. */
static const char *endpoint_note(const struct page *page, const cJSON *table)
{
    struct arena *arena = page->text.arena;
    struct texts parts = {0};
    int64_t version = 0;
    if (json_text(table, "engine"))
        LIST_ADD(arena, &parts, text_format(arena, "engine %s", safe(page, table, "engine")));
    if (json_to_integer(json_get(table, "endpoint_version"), 0, INT64_MAX, &version))
        LIST_ADD(arena, &parts, text_format(arena, "serves version %" PRId64, version));
    return parts.count > 0 ? text_format(arena, "  (%s)", texts_join(arena, &parts, ", ")) : "";
}

static void add_row(struct page *page, const cJSON *table, size_t name_columns,
                    size_t outcome_columns)
{
    const struct page plain = {page->text};
    buffer_format(&page->text, "  %s  %s  %-10s  %s%s%s\n",
                  cell(&plain, INK_BOLD, safe(page, table, "name"), name_columns),
                  cell(page, ink_of(table), safe(page, table, "outcome"), outcome_columns),
                  safe(page, table, "evidence"), safe(page, table, "last_synced_at"),
                  cJSON_IsTrue(json_get(table, "ignored")) ? "  (ignored)" : "",
                  endpoint_note(page, table));
    add_remark(page, "    ", json_get(table, "error"));
}

static size_t widest(const struct page *page, const cJSON *tables, const char *member,
                     int64_t least)
{
    int64_t columns = 0;
    JSON_EACH(table, tables)
        columns = max_i64(columns, (int64_t)utf8_length(safe(page, table, member)));
    return (size_t)clamp_i64(columns, least, COLUMNS_MAX);
}

static void add_tables(struct page *page, const cJSON *tables)
{
    static const enum ink order[] = {INK_RED, INK_YELLOW, INK_GREEN};
    size_t names = widest(page, tables, "name", NAME_COLUMNS_MIN);
    size_t outcomes = widest(page, tables, "outcome", OUTCOME_COLUMNS_MIN);
    const char *head = text_format(page->text.arena, "%-*s  %-*s  EVIDENCE    LAST SYNCED",
                                   (int)names, "TABLE", (int)outcomes, "OUTCOME");
    if (json_first(tables))
        buffer_format(&page->text, "  %s\n", cell(page, INK_DIM, head, 0));
    for (size_t i = 0; i < COUNT_OF(order); i++)
        JSON_EACH(table, tables)
            if (ink_of(table) == order[i])
                add_row(page, table, names, outcomes);
}

static void add_target(struct page *page, const cJSON *target, const cJSON *job)
{
    const char *label = terminal_escape(page->text.arena, text_or(label_of(target), "target"));
    buffer_format(&page->text, "%s: %s\n", cell(page, INK_BOLD, label, 0),
                  status_cell(page, target));
    add_tables(page, json_get(target, "tables"));
    if (count_of(target, "tables_omitted") > 0)
        buffer_format(&page->text, "  and %" PRId64 " more\n", count_of(target, "tables_omitted"));
    JSON_EACH(warning, json_get(target, "warnings"))
        add_remark(page, "  warning: ", warning);
    if (!cJSON_Compare(json_get(target, "error"), json_get(job, "error"), true))
        add_problem(page, "  ", json_get(target, "error"));
    buffer_add_text(&page->text, "\n");
}

static void add_verdict(struct page *page, const cJSON *job)
{
    static const char *const tallies[] = {"failed",    "missing",   "stale",  "unverified",
                                          "refreshed", "unchanged", "ignored"};
    const cJSON *summary = json_get(job, "summary");
    int64_t tables = count_of(summary, "tables");
    buffer_format(&page->text, "Sync %s after %.1f s: %" PRId64 " table%s", status_cell(page, job),
                  (double)count_of(job, "duration_ms") / 1000, tables, tables == 1 ? "" : "s");
    for (size_t i = 0; i < COUNT_OF(tallies); i++)
        if (count_of(summary, tallies[i]) > 0)
            buffer_format(&page->text, ", %" PRId64 " %s", count_of(summary, tallies[i]),
                          tallies[i]);
    buffer_add_text(&page->text, "\n");
    add_problem(page, "", json_get(job, "error"));
}

const char *sync_report_result(struct arena *arena, const cJSON *job, bool in_color)
{
    struct page page = {{.arena = arena}, in_color};
    JSON_EACH(target, json_get(job, "targets"))
        if (!has_succeeded(target))
            add_target(&page, target, job);
    JSON_EACH(target, json_get(job, "targets"))
        if (has_succeeded(target))
            add_target(&page, target, job);
    if (count_of(job, "targets_omitted") > 0)
        buffer_format(&page.text, "and %" PRId64 " more targets\n\n",
                      count_of(job, "targets_omitted"));
    add_verdict(&page, job);
    return page.text.data;
}
