#include "lakesync/store/endpoints.h"

#include <string.h>

#include "lakesync/store/damage.h"
#include "lakesync/store/query.h"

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

struct endpoint endpoint_load(struct tx *tx, const char *key)
{
    struct rows rows =
        QUERY(tx, "SELECT state, last_success_at, failing_tables FROM endpoints WHERE id = $1",
              sql_text(key));
    struct endpoint endpoint = {0};
    if (rows.count == 0)
        return endpoint;
    if (!tx_unpack(tx, &endpoint_shape, rows.items[0][0], &endpoint) ||
        !endpoint.ref.sql_endpoint_id)
        endpoint = endpoint_stand_in(tx, key);
    endpoint.last_success_at_ms = cell_integer(rows.items[0][1]);
    endpoint.failing_tables = cell_integer(rows.items[0][2]);
    return endpoint;
}

#define INSERT_ENDPOINT \
    "INSERT INTO endpoints (id, kept_from, state, failing_tables) VALUES ($1, $2, $3, 0)"

static void insert(struct tx *tx, const char *sql, const struct endpoint *endpoint)
{
    SEND(tx, sql, sql_text(endpoint_key(tx->arena, endpoint->tenant, &endpoint->ref)),
         sql_integer(tx->now_ms + (endpoint->lost_refresh != 0 ? FAILURES_KEPT_MS : 0)),
         sql_text(record_pack(tx->arena, &endpoint_shape, endpoint)));
}

void endpoint_save(struct tx *tx, const struct endpoint *endpoint)
{
    insert(tx, INSERT_ENDPOINT " ON CONFLICT (id) DO UPDATE SET kept_from = $2, state = $3",
           endpoint);
}

void endpoint_insert_if_absent(struct tx *tx, const struct endpoint *endpoint)
{
    insert(tx, INSERT_ENDPOINT " ON CONFLICT DO NOTHING", endpoint);
}

void endpoint_lose_history(struct tx *tx, const char *key)
{
    struct endpoint endpoint = endpoint_stand_in(tx, key);
    endpoint_save(tx, &endpoint);
}

void endpoint_mark_success(struct tx *tx, const char *key, int64_t at_ms)
{
    SEND(tx, "UPDATE endpoints SET last_success_at = $2 WHERE id = $1", sql_text(key),
         sql_integer(at_ms));
}

struct texts endpoints_list(struct tx *tx, const char *after_key, int64_t count_max)
{
    return rows_texts(tx->arena,
                      QUERY(tx, "SELECT id FROM endpoints WHERE id > $1 ORDER BY id LIMIT $2",
                            sql_text(text_or(after_key, "")), sql_integer(count_max)));
}
