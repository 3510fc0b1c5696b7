#include "lakesync/store/budgets.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lakesync/store/damage.h"
#include "lakesync/store/query.h"

/* Any other would hold up every call in its bucket. Fabric is obeyed for an hour at most. */
static bool is_possible(const struct budget *budget, int64_t now_ms)
{
    int64_t latest_ms = now_ms + 120 * MINUTE_MS;
    for (size_t age = 0; age < BUDGET_WINDOW_SECONDS; age++)
        if (budget->calls[age] < 0 || budget->calls[age] > INT32_MAX)
            return false;
    return budget->blocked_until_ms <= latest_ms && budget->newest_second >= 0 &&
           budget->newest_second <= latest_ms / SECOND_MS;
}

struct budget budget_load(struct tx *tx, const char *key)
{
    struct budget budget = {0};
    struct rows rows = QUERY(
        tx, "SELECT blocked_until, newest_second, calls FROM budgets WHERE id = $1", sql_text(key));
    if (rows.count == 0)
        return budget;
    budget.blocked_until_ms = cell_integer(rows.items[0][0]);
    budget.newest_second = cell_integer(rows.items[0][1]);
    char *rest = text_copy(tx->arena, rows.items[0][2]);
    for (size_t age = 0; age < BUDGET_WINDOW_SECONDS; age++)
        budget.calls[age] = strtoll(rest, &rest, 10);
    if (text_equal(rest, " ") && is_possible(&budget, tx->now_ms))
        return budget;
    damage_note(tx, DAMAGED_BUDGET, key);
    return (struct budget){0};
}

static void save(struct tx *tx, const char *key, const struct budget *budget)
{
    struct buffer calls = {.arena = tx->arena};
    for (size_t age = 0; age < BUDGET_WINDOW_SECONDS; age++) {
        if (budget->calls[age] == 0)
            buffer_add_text(&calls, "0 ");
        else
            buffer_format(&calls, "%" PRId64 " ", budget->calls[age]);
    }
    SEND(tx,
         "INSERT INTO budgets VALUES ($1, $2, $3, $4)"
         " ON CONFLICT (id) DO UPDATE SET blocked_until = $2, newest_second = $3, calls = $4",
         sql_text(key), sql_integer(budget->blocked_until_ms), sql_integer(budget->newest_second),
         sql_text(calls.data));
}

int64_t budget_draw(struct tx *tx, const char *key, int64_t per_minute, bool is_optional)
{
    struct budget budget = budget_load(tx, key);
    int64_t retry_at_ms = budget_take(&budget, per_minute, is_optional, tx->now_ms);
    if (retry_at_ms == 0)
        save(tx, key, &budget);
    return retry_at_ms;
}

void budget_block(struct tx *tx, const char *key, int64_t until_ms)
{
    struct budget budget = budget_load(tx, key);
    budget.blocked_until_ms = max_i64(budget.blocked_until_ms, until_ms);
    save(tx, key, &budget);
}
