#include "lakesync/store/results.h"

#include <inttypes.h>

#include "lakesync/store/damage.h"
#include "lakesync/store/query.h"

#define AWAITED_MAX_MS SECOND_MS
#define SERVED " WHERE queue = $1 AND stage = 'refreshing'"

enum { LARGE_RESULT_TABLES = 500, TURNS_AT_ONCE = 2 };

bool result_is_large(const struct refresh_result *result)
{
    return result->report.count >= LARGE_RESULT_TABLES;
}

struct result_row result_pack(struct arena *arena, const char *endpoint_key, uint64_t random,
                              const struct refresh_result *result)
{
    bool has_fault = result->attempt.fault.code;
    bool was_sent = !has_fault || result->fault != FAULT_PACED;
    return (struct result_row){
        .id = text_format(arena, "%s:%016" PRIx64, endpoint_key, random),
        .endpoint_key = endpoint_key,
        .attempt = was_sent ? record_pack(arena, &attempt_shape, &result->attempt) : NULL,
        .state = record_pack(arena, &refresh_result_shape, result),
        .is_awaited = has_fault || !result->scope.all,
        .is_large = result_is_large(result),
    };
}

void result_publish(struct tx *tx, const struct result_row *row)
{
    struct value queue = sql_text(row->endpoint_key);
    SEND(tx,
         "INSERT INTO results SELECT $2, $3, $4, $5 WHERE EXISTS (SELECT 1 FROM targets" SERVED ")",
         queue, sql_text(row->id), sql_integer(row->is_awaited ? tx->now_ms + AWAITED_MAX_MS : 0),
         sql_text(row->attempt), sql_text(row->state));
    if (!row->is_large)
        SEND_KEYED(tx, "task_queue",
                   "INSERT INTO task_queue SELECT id, 'target', $2, 0 FROM targets" SERVED
                   " ON CONFLICT (id) DO UPDATE SET due_at = $2",
                   queue, sql_integer(tx->now_ms));
    SEND(tx, "UPDATE targets SET stage = 'verifying', queue = NULL, result = $2" SERVED, queue,
         sql_text(row->id));
    if (row->is_large)
        results_pass_turns(tx);
    tx->made_work = true;
}

void results_pass_turns(struct tx *tx)
{
    SEND(tx,
         "INSERT INTO task_queue SELECT t.id, 'target', $1, 0 FROM"
         " (SELECT DISTINCT result AS id FROM targets WHERE result IS NOT NULL) r CROSS JOIN "
         "targets t"
         " WHERE t.result = r.id AND t.id IN"
         " (SELECT id FROM targets WHERE result = r.id ORDER BY id LIMIT $2)"
         " ON CONFLICT DO NOTHING",
         sql_integer(tx->now_ms), sql_integer(TURNS_AT_ONCE));
    tx->made_work = true;
}

bool result_load(struct tx *tx, const char *id, struct refresh_result *out)
{
    struct rows rows = QUERY(tx, "SELECT state FROM results WHERE id = $1", sql_text(id));
    *out = (struct refresh_result){0};
    if (rows.count == 0 || !tx_unpack(tx, &refresh_result_shape, rows.items[0][0], out) ||
        (out->number == 0 && !out->attempt.fault.code))
        *out = result_stand_in(tx, id);
    return !tx->failed;
}

void result_release(struct tx *tx, const char *id)
{
    SEND(tx,
         "DELETE FROM results WHERE id = $1"
         " AND NOT EXISTS (SELECT 1 FROM targets WHERE result = $1)",
         sql_text(id));
}

bool results_are_awaited(struct tx *tx, const char *endpoint_key)
{
    struct rows rows = QUERY(tx, "SELECT max(awaited_until) FROM results WHERE id > $1 AND id < $2",
                             sql_text(text_format(tx->arena, "%s:", endpoint_key)),
                             sql_text(text_format(tx->arena, "%s;", endpoint_key)));
    return rows_integer(rows, 0) > tx->now_ms;
}
