/* Cutting a job's document down to a size, as text. */
#include <stdlib.h>
#include <string.h>

#include "lakesync/jobs/job.h"

enum { COUNT_SLACK = 10 };    /* Room for a comma, and for a count to grow. */
enum { FIRST_FINDINGS = 10 }; /* A failed target keeps these before any of its tables. */

/* A list that may be cut short, and the member that counts what it lacks. */
struct list {
    struct json_span whole;
    struct json_span omitted;
    struct json_spans items;
    size_t kept;
};

/* The job, whose children are targets, or a target, whose children are tables. */
struct parent {
    struct json_spans members;
    struct list children;
    struct list findings;
    size_t own_size;
    bool is_kept;
};

struct parents {
    LIST_OF(struct parent);
};

static struct list take_list(struct arena *arena, struct parent *parent, const char *name,
                             const char *omitted)
{
    struct list list = {json_span_get(&parent->members, name),
                        json_span_get(&parent->members, omitted)};
    if (list.whole.size == 0)
        return list;
    list.items = json_split(arena, list.whole);
    parent->own_size = parent->own_size - list.whole.size + strlen("[]") + COUNT_SLACK;
    return list;
}

static struct parent take_apart(struct arena *arena, struct json_span object, const char *list,
                                const char *omitted)
{
    struct parent parent = {json_split(arena, object), .own_size = object.size};
    parent.children = take_list(arena, &parent, list, omitted);
    parent.findings = take_list(arena, &parent, "findings", "findings_omitted");
    return parent;
}

static bool take_room(size_t size, size_t *room)
{
    if (size > *room)
        return false;
    *room -= size;
    return true;
}

static bool is_fresh_row(struct arena *arena, struct json_span row)
{
    struct json_spans members = json_split(arena, row);
    struct json_span outcome = json_span_get(&members, "outcome");
    return json_span_is(outcome, "\"refreshed\"") || json_span_is(outcome, "\"unchanged\"") ||
           json_span_is(json_span_get(&members, "ignored"), "true");
}

static void keep_targets(struct parents *targets, bool problems_only, size_t *room)
{
    EACH(target, targets)
        if (!target->is_kept &&
            !(problems_only && json_span_is(json_span_get(&target->members, "error"), "null")))
            target->is_kept = take_room(target->own_size, room);
}

static void keep_rows(struct arena *arena, struct parents *targets, bool problems_only,
                      size_t *room)
{
    EACH(target, targets) {
        struct list *rows = &target->children;
        for (; target->is_kept && rows->kept < rows->items.count; rows->kept++) {
            struct json_span row = rows->items.items[rows->kept];
            if ((problems_only && is_fresh_row(arena, row)) || !take_room(row.size + 1, room))
                break;
        }
    }
}

static void keep_findings(struct parents *targets, size_t count_max, size_t *room)
{
    EACH(target, targets) {
        struct list *list = &target->findings;
        while (target->is_kept && list->kept < list->items.count && list->kept < count_max &&
               take_room(list->items.items[list->kept].size + 1, room))
            list->kept++;
    }
}

static bool is_value_of(struct json_span value, const struct json_span *member)
{
    return value.size > 0 && value.start + value.size == member->start + member->size;
}

static void write_name_of(struct buffer *out, struct json_span value,
                          const struct json_span *member)
{
    json_write_span(out, (struct json_span){member->start, member->size - value.size});
}

/* `targets` are the children of the job, and NULL for a target. */
static void write_kept(struct buffer *out, const struct parent *parent,
                       const struct parents *targets);

static void write_items(struct buffer *out, const struct list *list, const struct parents *targets)
{
    if (!targets) {
        for (size_t i = 0; i < list->kept; i++)
            json_write_span(out, list->items.items[i]);
        return;
    }
    EACH(target, targets)
        if (target->is_kept)
            write_kept(out, target, NULL);
}

/* False, writing nothing, unless the member is the list or its count. */
static bool write_cut_member(struct buffer *out, const struct json_span *member,
                             const struct list *list, const struct parents *targets)
{
    if (is_value_of(list->omitted, member)) {
        write_name_of(out, list->omitted, member);
        json_write_integer(out, clamp_i64(strtoll(list->omitted.start, NULL, 10), 0, INT32_MAX) +
                                    (int64_t)(list->items.count - list->kept));
        return true;
    }
    if (!is_value_of(list->whole, member))
        return false;
    write_name_of(out, list->whole, member);
    json_write_raw(out, "[");
    write_items(out, list, targets);
    buffer_add_text(out, "]");
    return true;
}

static void write_kept(struct buffer *out, const struct parent *parent,
                       const struct parents *targets)
{
    json_write_raw(out, "{");
    EACH(member, &parent->members)
        if (!write_cut_member(out, member, &parent->children, targets) &&
            !write_cut_member(out, member, &parent->findings, NULL))
            json_write_span(out, *member);
    buffer_add_text(out, "}");
}

static const char *cut(struct arena *arena, const char *document, size_t room, bool with_rows)
{
    struct arena *scratch = arena_new();
    struct parent job = take_apart(scratch, (struct json_span){document, strlen(document)},
                                   "targets", "targets_omitted");
    struct parents targets = {0};
    EACH(target, &job.children.items)
        LIST_ADD(scratch, &targets, take_apart(scratch, *target, "tables", "tables_omitted"));
    room = room > job.own_size ? room - job.own_size : 0;
    for (int problems_only = 1; problems_only >= 0; problems_only--) {
        keep_targets(&targets, problems_only, &room);
        if (!with_rows)
            continue;
        keep_findings(&targets, problems_only ? FIRST_FINDINGS : SIZE_MAX, &room);
        keep_rows(scratch, &targets, problems_only, &room);
    }
    EACH(target, &targets)
        job.children.kept += target->is_kept;
    struct buffer out = {.arena = arena};
    if (job.children.whole.size > 0)
        write_kept(&out, &job, &targets);
    arena_free(scratch);
    return out.data;
}

const char *job_document_cut(struct arena *arena, const char *document, size_t size_max)
{
    return strlen(document) <= size_max ? document : cut(arena, document, size_max, true);
}

const char *job_document_brief(struct arena *arena, const char *document)
{
    return cut(arena, document, BRIEF_SIZE_MAX, false);
}
