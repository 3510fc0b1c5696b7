#include "lakesync/store/endpoints.h"

#include "lakesync/store/query.h"

/* To forget a failing table is to let it turn green, so such an endpoint outlasts retention. */
#define FAILING_KEPT_MS (365 * DAY_MS)

const char *tenant_key(struct arena *arena, const char *tenant, const char *id)
{
    return text_format(arena, "%s@%s", id, text_or(tenant, ""));
}

struct endpoint endpoint_load(struct tx *tx, const char *key)
{
    struct rows rows =
        QUERY(tx, "SELECT state, last_success_at FROM endpoints WHERE id = $1", sql_text(key));
    struct endpoint endpoint = {0};
    if (rows.count == 0 || !tx_unpack(tx, &endpoint_shape, rows.items[0][0], &endpoint))
        return (struct endpoint){0};
    endpoint.last_success_at_ms = cell_integer(rows.items[0][1]);
    return endpoint;
}

void endpoint_save(struct tx *tx, const struct endpoint *endpoint)
{
    bool is_clean = endpoint->failing.count == 0 && endpoint->unseen_refresh_at_ms == 0;
    QUERY(tx,
          "INSERT INTO endpoints (id, kept_from, state, failing_tables) VALUES ($1, $2, $3, $4)"
          " ON CONFLICT (id) DO UPDATE SET kept_from = $2, state = $3, failing_tables = $4",
          sql_text(tenant_key(tx->arena, endpoint->tenant, endpoint->ref.sql_endpoint_id)),
          sql_integer(tx->now_ms + (is_clean ? 0 : FAILING_KEPT_MS)),
          sql_text(record_pack(tx->arena, &endpoint_shape, endpoint)),
          sql_integer((int64_t)endpoint->failing.count));
}

void endpoint_mark_success(struct tx *tx, const char *key)
{
    QUERY(tx, "UPDATE endpoints SET last_success_at = $2 WHERE id = $1", sql_text(key),
          sql_integer(tx->now_ms));
}

struct texts endpoints_list(struct tx *tx, const char *after_key, int64_t count_max)
{
    return rows_texts(tx->arena,
                      QUERY(tx, "SELECT id FROM endpoints WHERE id > $1 ORDER BY id LIMIT $2",
                            sql_text(text_or(after_key, "")), sql_integer(count_max)));
}
