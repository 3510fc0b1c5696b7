#include "lakesync/store/hours.h"

#include "lakesync/store/query.h"

static struct value hour_of(int64_t at_ms)
{
    return sql_integer(at_ms - at_ms % HOUR_MS);
}

void hours_add(struct tx *tx, const char *endpoint_key, struct hour addition)
{
    SEND(tx,
         "INSERT INTO hours VALUES ($1, $2, $3, $4, $5) ON CONFLICT (endpoint, at) DO UPDATE"
         " SET syncs = hours.syncs + $3, failures = hours.failures + $4,"
         " worst_lag = CASE WHEN hours.worst_lag < $5 THEN $5 ELSE hours.worst_lag END",
         sql_text(endpoint_key), hour_of(tx->now_ms), sql_integer(addition.syncs),
         sql_integer(addition.failures), sql_integer(addition.worst_lag_ms));
}

struct hours hours_load(struct tx *tx, const char *endpoint_key, int64_t since_ms)
{
    struct rows rows =
        QUERY(tx,
              "SELECT at, syncs, failures, worst_lag FROM hours WHERE endpoint = $1 AND at >= $2"
              " ORDER BY at",
              sql_text(endpoint_key), hour_of(max_i64(since_ms, tx->now_ms - HOURS_KEPT_MS)));
    struct hours hours = {0};
    EACH(row, &rows)
        LIST_ADD(tx->arena, &hours,
                 (struct hour){cell_integer((*row)[0]), cell_integer((*row)[1]),
                               cell_integer((*row)[2]), cell_integer((*row)[3])});
    return hours;
}

void hours_sweep(struct tx *tx)
{
    SEND(tx, "DELETE FROM hours WHERE at < $1", hour_of(tx->now_ms - HOURS_KEPT_MS));
}
