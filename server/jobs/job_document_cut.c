/* Cutting a job's document down to a size, as text. */
#include <stdlib.h>
#include <string.h>

#include "lakesync/jobs/job.h"

enum { COUNT_SLACK = 10 }; /* Room for a comma, and for a count to grow. */

/* The job with its targets, or a target with its tables. */
struct parent {
    struct json_spans members;
    struct json_span list;
    struct json_span omitted;
    struct json_spans children;
    size_t own_size;
    bool is_kept;
    size_t children_kept;
};

struct parents {
    LIST_OF(struct parent);
};

static struct parent take_apart(struct arena *arena, struct json_span object, const char *list,
                                const char *omitted)
{
    struct parent parent = {json_split(arena, object)};
    parent.list = json_span_get(&parent.members, list);
    parent.omitted = json_span_get(&parent.members, omitted);
    parent.children = json_split(arena, parent.list);
    parent.own_size = object.size - parent.list.size + strlen("[]") + COUNT_SLACK;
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
    EACH(target, targets)
        while (target->is_kept && target->children_kept < target->children.count) {
            struct json_span row = target->children.items[target->children_kept];
            if ((problems_only && is_fresh_row(arena, row)) || !take_room(row.size + 1, room))
                break;
            target->children_kept++;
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

static void write_children(struct buffer *out, const struct parent *parent,
                           const struct parents *targets)
{
    if (!targets) {
        for (size_t i = 0; i < parent->children_kept; i++)
            json_write_span(out, parent->children.items[i]);
        return;
    }
    EACH(target, targets)
        if (target->is_kept)
            write_kept(out, target, NULL);
}

static void write_kept(struct buffer *out, const struct parent *parent,
                       const struct parents *targets)
{
    json_write_raw(out, "{");
    EACH(member, &parent->members) {
        if (is_value_of(parent->omitted, member)) {
            write_name_of(out, parent->omitted, member);
            json_write_integer(out,
                               clamp_i64(strtoll(parent->omitted.start, NULL, 10), 0, INT32_MAX) +
                                   (int64_t)(parent->children.count - parent->children_kept));
        } else if (is_value_of(parent->list, member)) {
            write_name_of(out, parent->list, member);
            json_write_raw(out, "[");
            write_children(out, parent, targets);
            buffer_add_text(out, "]");
        } else {
            json_write_span(out, *member);
        }
    }
    buffer_add_text(out, "}");
}

static const char *cut(struct arena *arena, const char *document, size_t room, bool with_rows)
{
    struct arena *scratch = arena_new();
    struct parent job = take_apart(scratch, (struct json_span){document, strlen(document)},
                                   "targets", "targets_omitted");
    struct parents targets = {0};
    EACH(target, &job.children)
        LIST_ADD(scratch, &targets, take_apart(scratch, *target, "tables", "tables_omitted"));
    room = room > job.own_size ? room - job.own_size : 0;
    for (int problems_only = 1; problems_only >= 0; problems_only--) {
        keep_targets(&targets, problems_only, &room);
        if (with_rows)
            keep_rows(scratch, &targets, problems_only, &room);
    }
    EACH(target, &targets)
        job.children_kept += target->is_kept;
    struct buffer out = {.arena = arena};
    if (job.list.size > 0)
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
