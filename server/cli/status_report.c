#include "lakesync/cli/status_report.h"

#include <stdlib.h>
#include <string.h>

#include "lakesync/cli/sync_report.h"
#include "lakesync/cli/terminal.h"

enum { HEALTHY_ROWS_MAX = 10 };

struct status_row {
    const cJSON *endpoint;
    const char *label;
};

static bool is_healthy(const cJSON *endpoint)
{
    return text_equal(json_text(endpoint, "health"), "healthy");
}

static int count_healthy(const cJSON *endpoints)
{
    int count = 0;
    JSON_EACH(endpoint, endpoints)
        count += is_healthy(endpoint);
    return count;
}

static bool cannot_look(const cJSON *watch)
{
    return text_equal(json_text(watch, "status"), "cannot_look");
}

bool status_is_all_healthy(const cJSON *lists)
{
    JSON_EACH(watch, json_get(lists, "watches"))
        if (cannot_look(watch))
            return false;
    const cJSON *endpoints = json_get(lists, "endpoints");
    return json_first(endpoints) && count_healthy(endpoints) == cJSON_GetArraySize(endpoints);
}

static int compare_rows(const void *left, const void *right)
{
    const struct status_row *a = left;
    const struct status_row *b = right;
    int order = is_healthy(a->endpoint) - is_healthy(b->endpoint);
    return order != 0 ? order : strcmp(a->label, b->label);
}

static void add_member(struct buffer *text, const char *lead, const cJSON *object, const char *name)
{
    if (json_text(object, name))
        buffer_format(text, "%s%s", lead, terminal_escape(text->arena, json_text(object, name)));
}

static void add_error(struct buffer *text, const cJSON *object)
{
    add_member(text, "\n  error: ", json_get(object, "error"), "message");
    add_member(text, "\n  hint: ", json_get(object, "error"), "hint");
}

/* Gives how many cannot look. */
static int add_watches(struct buffer *text, const cJSON *watches)
{
    int count = 0;
    JSON_EACH(watch, watches) {
        if (!cannot_look(watch))
            continue;
        count++;
        add_member(text, "the watch ", watch, "name");
        buffer_add_text(text, ": cannot look");
        add_error(text, watch);
        buffer_add_text(text, "\n");
    }
    return count;
}

static void add_row(struct buffer *text, const struct status_row *row)
{
    const char *health = text_or(json_text(row->endpoint, "health"), "unknown");
    buffer_format(text, "%s: %s", terminal_escape(text->arena, row->label),
                  terminal_escape(text->arena, health));
    add_member(text, " since ", row->endpoint, "health_since");
    if (!is_healthy(row->endpoint))
        add_error(text, row->endpoint);
    buffer_add_text(text, "\n");
}

const char *status_report(struct arena *arena, const cJSON *lists, bool shows_all)
{
    const cJSON *endpoints = json_get(lists, "endpoints");
    struct buffer text = {.arena = arena};
    int troubled_watches = add_watches(&text, json_get(lists, "watches"));
    struct {
        LIST_OF(struct status_row);
    } rows = {0};
    JSON_EACH(endpoint, endpoints)
        LIST_ADD(arena, &rows, (struct status_row){endpoint, sync_report_label(arena, endpoint)});
    if (rows.count == 0) {
        buffer_add_text(
            &text,
            "The service knows no endpoint that this caller may see, so health is unknown.\n");
        return text.data;
    }
    qsort(rows.items, rows.count, sizeof *rows.items, compare_rows);
    int healthy = count_healthy(endpoints);
    bool lists_healthy = shows_all || healthy <= HEALTHY_ROWS_MAX;
    EACH(row, &rows)
        if (lists_healthy || !is_healthy(row->endpoint))
            add_row(&text, row);
    buffer_format(&text, "%s%d of %zu healthy%s%s\n", text.size > 0 ? "\n" : "", healthy,
                  rows.count, troubled_watches > 0 ? ", but not every watch can look" : "",
                  lists_healthy ? "" : "; --show-all lists them");
    return text.data;
}
