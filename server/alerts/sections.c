#include "lakesync/alerts/sections.h"

#include <string.h>

#include "lakesync/base/time.h"

enum { WORKSPACE_SIZE_MAX = 60, NAME_SIZE_MAX = 130, NAMES_SIZE_MAX = 900, TEXT_SIZE_MAX = 1200 };

static const struct {
    const char *of_one;
    const char *of_many;
    enum tone tone;
} states[HEALTH_COUNT] = {
    [HEALTH_HEALTHY] = {"has recovered", "have recovered", TONE_GOOD},
    [HEALTH_FAILING] = {"is failing", "are failing", TONE_BAD},
    [HEALTH_LATE] = {"is late", "are late", TONE_WARNING},
    [HEALTH_UNKNOWN] = {"cannot be checked", "cannot be checked", TONE_WARNING},
};

struct group {
    const struct message_endpoint *first;
    struct texts labels;
    int64_t since_ms; /* The earliest. */
};

struct groups {
    LIST_OF(struct group);
};

static const char *one_line(struct arena *arena, const char *text, size_t size_max)
{
    char *line = text_clip(arena, text, size_max);
    for (char *at = line; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
    return strlen(line) < strlen(text) ? text_format(arena, "%s…", line) : line;
}

static void add_line(struct arena *arena, struct section *section, const char *label,
                     const char *text)
{
    if (!text_is_empty(text))
        LIST_ADD(arena, &section->lines,
                 (struct section_line){label, one_line(arena, text, TEXT_SIZE_MAX)});
}

/* Each name is cut by itself, so that a long one hides nothing that follows it. */
static const char *label_of(struct arena *arena, struct endpoint_ref ref)
{
    if (ref.workspace_name)
        ref.workspace_name = one_line(arena, ref.workspace_name, WORKSPACE_SIZE_MAX);
    if (ref.name)
        ref.name = one_line(arena, ref.name, NAME_SIZE_MAX);
    return endpoint_label(arena, &ref);
}

/* a, b and 3 more */
static const char *list_names(struct arena *arena, const struct texts *names, int64_t count)
{
    struct buffer out = {.arena = arena};
    int64_t named = 0;
    EACH(name, names)
        if (out.size < NAMES_SIZE_MAX)
            buffer_format(&out, "%s%s", named++ > 0 ? ", " : "", *name);
    if (named > 0 && count > named)
        buffer_format(&out, " and %d more", (int)(count - named));
    return buffer_text(&out);
}

/* 3 endpoints are failing */
static const char *count_in_words(struct arena *arena, int64_t count, enum health_state state)
{
    return count == 1 ? text_format(arena, "1 endpoint %s", states[state].of_one)
                      : text_format(arena, "%d endpoints %s", (int)count, states[state].of_many);
}

static bool belong_together(const struct message_endpoint *a, const struct message_endpoint *b)
{
    return a->state == b->state &&
           ((a->state == HEALTH_HEALTHY && a->tables.count + b->tables.count == 0) ||
            (problem_is_credential(&a->error) && problem_is_credential(&b->error) &&
             text_equal(text_or(a->tenant, ""), text_or(b->tenant, ""))));
}

static struct group *group_for(struct arena *arena, struct groups *groups,
                               const struct message_endpoint *endpoint)
{
    EACH(group, groups)
        if (belong_together(group->first, endpoint))
            return group;
    LIST_ADD(arena, groups, (struct group){endpoint, .since_ms = endpoint->since_ms});
    return &groups->items[groups->count - 1];
}

static const char *since_in_words(struct arena *arena, const struct group *group)
{
    struct time_text time = time_format(group->since_ms);
    return text_format(arena, "%.10s %.5s UTC%s", time.text, time.text + strlen("2026-12-25T"),
                       group->first->is_flapping
                           ? ". It is flapping, so its recovery is reported only after an hour"
                           : "");
}

static const char *tables_in_words(struct arena *arena, const struct message_endpoint *endpoint)
{
    struct texts names = {0};
    EACH(table, &endpoint->tables)
        LIST_ADD(arena, &names, one_line(arena, table->name, NAME_SIZE_MAX));
    return list_names(arena, &names, endpoint->table_count);
}

/* Where tables are failing, the endpoint's own error only lists them, and its hint is for the
 * first. */
static const char *cause_in_words(struct arena *arena, const struct message_endpoint *endpoint)
{
    const struct message_table *table = endpoint->tables.items;
    if (text_equal(endpoint->error.code, error_code_name(ERROR_TABLES_FAILED)) && table &&
        table->error.message)
        return text_format(arena, "%s: %s", one_line(arena, table->name, NAME_SIZE_MAX),
                           table->error.message);
    return endpoint->error.message;
}

static void link_to_overview(struct arena *arena, const struct message *message,
                             struct section *section)
{
    section->link = message->public_url ? text_format(arena, "%s/ui", message->public_url) : NULL;
    section->link_label = "Open the status page";
}

static struct section describe(struct arena *arena, const struct message *message,
                               const struct group *group)
{
    const struct message_endpoint *first = group->first;
    int64_t count = (int64_t)group->labels.count;
    struct section section = {.tone = states[first->state].tone};
    link_to_overview(arena, message, &section);
    if (count == 1 || !section.link)
        section.link = message_link(arena, message, first);
    if (!message->public_url)
        section.link_label = count == 1 ? "Open in Fabric" : "Open the first in Fabric";
    if (count == 1) {
        section.heading =
            text_format(arena, "%s %s", group->labels.items[0], states[first->state].of_one);
        add_line(arena, &section,
                 first->state == HEALTH_HEALTHY ? "Ignored, and still failing" : "Tables",
                 tables_in_words(arena, first));
    } else {
        section.heading = count_in_words(arena, count, first->state);
        add_line(arena, &section, "Endpoints", list_names(arena, &group->labels, count));
    }
    add_line(arena, &section, "Since", since_in_words(arena, group));
    add_line(arena, &section, "Cause", cause_in_words(arena, first));
    add_line(arena, &section, "Fix", first->error.hint);
    return section;
}

static const char *title_of(struct arena *arena, const struct message *message)
{
    static const enum health_state order[] = {HEALTH_FAILING, HEALTH_LATE, HEALTH_UNKNOWN,
                                              HEALTH_HEALTHY};
    struct texts parts = {0};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (message->counts[order[i]] > 0)
            LIST_ADD(arena, &parts, count_in_words(arena, message->counts[order[i]], order[i]));
    return texts_join(arena, &parts, ", ");
}

static struct section name_the_rest(struct arena *arena, const struct message *message,
                                    const struct texts *names, int64_t count)
{
    struct section section = {text_format(arena, "And %d more", (int)count)};
    add_line(arena, &section, "Endpoints", list_names(arena, names, count));
    link_to_overview(arena, message, &section);
    return section;
}

static struct section describe_test(struct arena *arena, const struct message *message)
{
    struct section section = {"A test from lakesync"};
    add_line(arena, &section, "Sent by", "lakesync doctor. Alerts will arrive here.");
    link_to_overview(arena, message, &section);
    return section;
}

struct sections message_sections(struct arena *arena, const struct message *message, size_t shown)
{
    struct groups groups = {0};
    EACH(endpoint, message) {
        struct group *group = group_for(arena, &groups, endpoint);
        LIST_ADD(arena, &group->labels, label_of(arena, endpoint->ref));
        group->since_ms = min_i64(group->since_ms, endpoint->since_ms);
    }
    struct sections sections = {0};
    struct texts others = {0};
    int64_t other_count = message_total(message);
    if (message->is_test)
        LIST_ADD(arena, &sections, describe_test(arena, message));
    else if (groups.count != 1 || shown == 0 || other_count > (int64_t)message->count)
        LIST_ADD(arena, &sections, (struct section){title_of(arena, message)});
    EACH(group, &groups) {
        if ((size_t)(group - groups.items) < shown) {
            LIST_ADD(arena, &sections, describe(arena, message, group));
            other_count -= (int64_t)group->labels.count;
            continue;
        }
        EACH(label, &group->labels)
            LIST_ADD(arena, &others,
                     text_format(arena, "%s %s", *label, states[group->first->state].of_one));
    }
    if (other_count > 0)
        LIST_ADD(arena, &sections, name_the_rest(arena, message, &others, other_count));
    return sections;
}
