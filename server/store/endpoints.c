#include "lakesync/store/endpoints.h"

#include <string.h>

#include "lakesync/base/names.h"
#include "lakesync/store/damage.h"
#include "lakesync/store/histories.h"
#include "lakesync/store/query.h"

/* In the column `health`, for an endpoint that is not shown. */
#define FORGOTTEN "forgotten"

const char *tenant_key(struct arena *arena, const char *tenant, const char *id)
{
    return text_format(arena, "%s@%s", id, text_or(tenant, ""));
}

const char *tenant_of_key(const char *key)
{
    const char *at_sign = strchr(key, '@');
    return at_sign ? text_or(at_sign + 1, NULL) : NULL;
}

const char *endpoint_key(struct arena *arena, const char *tenant, const struct endpoint_ref *ref)
{
    return tenant_key(arena, tenant, ref->sql_endpoint_id);
}

struct health health_unpack(struct tx *tx, const char *key, const char *stored)
{
    struct health health = {0};
    return !stored || tx_unpack(tx, &health_shape, stored, &health) ? health
                                                                    : health_stand_in(tx, key);
}

struct endpoint endpoint_load(struct tx *tx, const char *key)
{
    struct rows rows =
        QUERY(tx,
              "SELECT state, health_state, failing_tables, ignored_tables, workspace,"
              " workspace_name, name, behind_since FROM endpoints WHERE id = $1",
              sql_text(key));
    struct endpoint endpoint = {0};
    if (rows.count == 0)
        return endpoint;
    const char **cells = rows.items[0];
    struct endpoint_ref *ref = &endpoint.ref;
    if (!tx_unpack(tx, &endpoint_shape, cells[0], &endpoint) || !ref->sql_endpoint_id)
        endpoint = endpoint_stand_in(tx, key);
    endpoint.health = health_unpack(tx, key, cells[1]);
    endpoint.failing_tables = cell_integer(cells[2]);
    endpoint.ignored_tables = cell_integer(cells[3]);
    endpoint.behind_since_ms = cell_integer(cells[7]);
    ref->workspace_id = text_or(ref->workspace_id, cells[4]);
    ref->workspace_name = text_or(cells[5], ref->workspace_name);
    ref->name = text_or(cells[6], ref->name);
    return endpoint;
}

#define INSERT_ENDPOINT                                                                   \
    "INSERT INTO endpoints (id, kept_from, state, workspace, workspace_name, item, name," \
    " failing_tables) VALUES ($1, $2, $3, $4, $5, $6, $7, 0) ON CONFLICT (id) DO "

static void insert(struct tx *tx, const char *sql, const struct endpoint *endpoint)
{
    const struct endpoint_ref *ref = &endpoint->ref;
    SEND_KEYED(tx, "endpoints", sql, sql_text(endpoint_key(tx->arena, endpoint->tenant, ref)),
               sql_integer(tx->now_ms + (endpoint->lost_refresh != 0 ? FAILURES_KEPT_MS : 0)),
               sql_text(record_pack(tx->arena, &endpoint_shape, endpoint)),
               sql_text(ref->workspace_id), sql_text(ref->workspace_name), sql_text(ref->item_id),
               sql_text(ref->name));
}

void endpoint_save(struct tx *tx, const struct endpoint *endpoint)
{
    insert(tx,
           INSERT_ENDPOINT "UPDATE SET kept_from = $2, state = $3,"
                           " workspace = coalesce(excluded.workspace, endpoints.workspace),"
                           " item = coalesce(excluded.item, endpoints.item),"
                           " name = coalesce(endpoints.name, excluded.name)",
           endpoint);
}

void endpoint_insert_if_absent(struct tx *tx, const struct endpoint *endpoint)
{
    insert(tx, INSERT_ENDPOINT "NOTHING", endpoint);
}

void endpoint_lose_history(struct tx *tx, const char *key)
{
    struct endpoint endpoint = endpoint_stand_in(tx, key);
    endpoint_save(tx, &endpoint);
}

void endpoint_save_names(struct tx *tx, const char *key, const struct endpoint_ref *ref)
{
    SEND_KEYED(tx, "endpoints",
               "UPDATE endpoints SET workspace_name = coalesce($2, workspace_name),"
               " name = coalesce($3, name) WHERE id = $1",
               sql_text(key), sql_text(ref->workspace_name), sql_text(ref->name));
}

void endpoint_save_health(struct tx *tx, const char *key, const struct health *health)
{
    SEND_KEYED(tx, "endpoints",
               "UPDATE endpoints SET health = $2, health_state = $3,"
               " kept_from = CASE WHEN kept_from < $4 THEN $4 ELSE kept_from END WHERE id = $1",
               sql_text(key),
               sql_text(health->is_forgotten ? FORGOTTEN : health_names[health->state]),
               sql_text(record_pack(tx->arena, &health_shape, health)), sql_integer(tx->now_ms));
}

void endpoint_forget(struct tx *tx, const char *key)
{
    struct endpoint endpoint = endpoint_load(tx, key);
    endpoint_forget_refreshes(&endpoint, tx->now_ms);
    endpoint_save(tx, &endpoint);
    endpoint_save_health(tx, key,
                         &(struct health){.is_forgotten = true, .forgotten_at_ms = tx->now_ms});
    histories_put_in_doubt(tx, key, endpoint.lost_refresh);
}

struct texts endpoints_list(struct tx *tx, const struct endpoint_filter *filter)
{
    return rows_texts(
        tx->arena,
        QUERY(tx,
              "SELECT id FROM endpoints WHERE id > $1 AND health <> '" FORGOTTEN "'"
              " AND $3 IN ('', health) AND $4 IN ('', workspace) ORDER BY id LIMIT $2",
              sql_text(text_or(filter->after_key, "")), sql_integer(filter->count_max),
              sql_text(text_or(filter->health, "")), sql_text(text_or(filter->workspace_id, ""))));
}

struct texts endpoints_with_id(struct tx *tx, const char *sql_endpoint_id)
{
    return rows_texts(tx->arena, QUERY(tx,
                                       "SELECT id FROM endpoints WHERE id >= $1 AND id < $2"
                                       " AND health <> '" FORGOTTEN "' ORDER BY id",
                                       sql_text(text_format(tx->arena, "%s@", sql_endpoint_id)),
                                       sql_text(text_format(tx->arena, "%sA", sql_endpoint_id))));
}

struct texts endpoints_named_by(struct tx *tx, const struct target *target)
{
    struct arena *arena = tx->arena;
    const char *workspace = text_or(target->ref.workspace_id, target->spec.workspace);
    const char *item = target->spec.item;
    return rows_texts(
        arena,
        QUERY(tx,
              "SELECT id FROM endpoints WHERE (workspace = $1"
              " OR lower(workspace_name) IN (lower($1), lower($5)))"
              " AND ($2 IN ('*', item, substr(id, 1, 36))"
              " OR lower(name) IN (lower($2), lower($6)))"
              " AND substr(id, 37) = $3 AND health <> '" FORGOTTEN "' LIMIT $4",
              sql_text(workspace), sql_text(item), sql_text(tenant_key(arena, target->tenant, "")),
              sql_integer(JOB_TARGETS_MAX), sql_text(name_other_form(arena, workspace)),
              sql_text(name_other_form(arena, item))));
}
