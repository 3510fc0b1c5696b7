#include "lakesync/store/job_search.h"

#include <inttypes.h>
#include <string.h>

#include "lakesync/base/names.h"
#include "lakesync/store/query.h"

static const char *item_term(struct arena *arena, const char *item)
{
    return item ? text_format(arena, "item %s", text_lower(arena, name_compose(arena, item)))
                : NULL;
}

static const char *label_term(struct arena *arena, const char *label)
{
    return label ? text_format(arena, "label %s", label) : NULL;
}

static void add_term(struct tx *tx, const char *id, const char *term)
{
    if (term)
        SEND(tx, "INSERT INTO job_terms VALUES ($1, $2) ON CONFLICT DO NOTHING", sql_text(id),
             sql_text(term));
}

static void add_workspace(struct tx *tx, const char *id, const char *workspace)
{
    SEND(tx, "INSERT INTO job_workspaces VALUES ($1, $2) ON CONFLICT DO NOTHING", sql_text(id),
         sql_text(workspace));
}

static void add_item(struct tx *tx, const char *id, const char *workspace_name, const char *item)
{
    add_term(tx, id, item_term(tx->arena, item));
    if (workspace_name && item && !guid_is_valid(item))
        add_term(tx, id,
                 item_term(tx->arena, text_format(tx->arena, "%s/%s", workspace_name, item)));
}

void job_index_labels(struct tx *tx, const char *id, const struct labels *labels)
{
    EACH(label, labels)
        add_term(tx, id,
                 label_term(tx->arena, text_format(tx->arena, "%s:%s", label->name, label->value)));
}

void job_index_spec(struct tx *tx, const char *id, const struct target_spec *spec)
{
    add_workspace(tx, id, spec->workspace);
    add_item(tx, id, guid_is_valid(spec->workspace) ? NULL : spec->workspace, spec->item);
}

void job_index_endpoint(struct tx *tx, const char *id, const struct endpoint_ref *ref)
{
    add_item(tx, id, ref->workspace_name, ref->name);
    add_item(tx, id, NULL, ref->item_id);
    add_item(tx, id, NULL, ref->sql_endpoint_id);
}

struct texts job_workspaces(struct tx *tx, const char *id)
{
    return rows_texts(tx->arena, QUERY(tx, "SELECT workspace FROM job_workspaces WHERE job_id = $1",
                                       sql_text(id)));
}

void job_resolve_workspace(struct tx *tx, const char *id, const char *name,
                           const char *workspace_id)
{
    SEND(tx, "DELETE FROM job_workspaces WHERE job_id = $1 AND workspace = $2", sql_text(id),
         sql_text(name));
    add_workspace(tx, id, workspace_id);
}

void job_unindex(struct tx *tx, const char *id)
{
    SEND(tx, "DELETE FROM job_workspaces WHERE job_id = $1", sql_text(id));
    SEND(tx, "DELETE FROM job_terms WHERE job_id = $1", sql_text(id));
}

/* An id begins with its time, so this sorts before the ids of all jobs that arrived from then on.
 */
static const char *id_bound(struct arena *arena, int64_t at_ms)
{
    return at_ms > 0 ? text_format(arena, "%08" PRIx64 "-%04" PRIx64, (uint64_t)at_ms >> 16,
                                   (uint64_t)at_ms & 0xFFFF)
                     : NULL;
}

/* The SQL of a search and its values, as they grow. */
struct search {
    struct buffer sql;
    struct value values[9];
    size_t count;
};

/* Adds a test that `value` completes, unless that is NULL. */
static void add_test(struct search *search, const char *test, const char *value, const char *end)
{
    if (!value)
        return;
    search->values[search->count++] = sql_text(value);
    buffer_format(&search->sql, " AND %s $%zu%s", test, search->count, end);
}

/* Each set of filters has a statement of its own, led by the index that narrows it most. */
struct texts jobs_list(struct tx *tx, const struct job_filter *filter)
{
    struct arena *arena = tx->arena;
    const struct {
        const char *table;
        const char *column;
        const char *value;
    } indexes[] = {
        {"job_terms", "term", label_term(arena, filter->label)},
        {"job_terms", "term", item_term(arena, filter->item)},
        {"job_workspaces", "workspace", filter->workspace_id},
    };
    struct search search = {{.arena = arena}, {sql_integer(filter->count_max)}, 1};
    const char *id = "id";
    for (size_t i = 0; i < COUNT_OF(indexes); i++) {
        if (indexes[i].value && search.sql.size == 0) {
            id = "i.job_id";
            buffer_format(&search.sql, "SELECT id FROM %s i CROSS JOIN jobs WHERE id = i.job_id",
                          indexes[i].table);
            add_test(&search, text_format(arena, "i.%s =", indexes[i].column), indexes[i].value,
                     "");
        } else {
            add_test(&search,
                     text_format(arena, "EXISTS (SELECT 1 FROM %s o WHERE o.job_id = id AND o.%s =",
                                 indexes[i].table, indexes[i].column),
                     indexes[i].value, ")");
        }
    }
    if (search.sql.size == 0)
        buffer_add_text(&search.sql, "SELECT id FROM jobs WHERE 1 = 1");
    const char *until = id_bound(arena, filter->until_ms);
    bool is_cursor_first = !until || (filter->before_id && strcmp(filter->before_id, until) < 0);
    add_test(&search, "caller =", filter->caller, "");
    add_test(&search, "status =", filter->status, "");
    add_test(&search, text_format(arena, "%s >", id), id_bound(arena, filter->since_ms), "");
    add_test(&search, text_format(arena, "%s <", id), is_cursor_first ? filter->before_id : until,
             "");
    buffer_format(&search.sql, " ORDER BY %s DESC LIMIT $1", id);
    return rows_texts(
        arena, tx_execute(tx, &(struct statement){search.sql.data, search.values, search.count}));
}
