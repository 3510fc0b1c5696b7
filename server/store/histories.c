#include "lakesync/store/histories.h"

#include <stdlib.h>
#include <string.h>

#include "lakesync/store/damage.h"
#include "lakesync/store/hours.h"
#include "lakesync/store/query.h"
#include "lakesync/tables/lag.h"

/* The column `failure`. */
enum { FAILURE_NONE, FAILURE_MAY_BE_DROPPED, FAILURE_COUNTS, FAILURE_IGNORED };

static int failure_column(const struct table_history *history)
{
    if (!table_history_has_failure(history))
        return FAILURE_NONE;
    if (history->may_be_dropped)
        return FAILURE_MAY_BE_DROPPED;
    return history->is_ignored ? FAILURE_IGNORED : FAILURE_COUNTS;
}

static struct table_histories unpack(struct tx *tx, const char *endpoint_key, struct rows rows)
{
    struct table_histories histories = {
        arena_alloc(tx->arena, rows.count * sizeof *histories.items), .capacity = rows.count};
    EACH(row, &rows) {
        struct table_history history = {(*row)[0]};
        if (!tx_unpack(tx, &table_history_shape, (*row)[1], &history) ||
            table_history_is_empty(&history) || failure_column(&history) != cell_integer((*row)[2]))
            history = history_stand_in(tx, endpoint_key, (*row)[0],
                                       !text_equal((*row)[2], "0") ||
                                           table_history_has_failure(&history));
        histories.items[histories.count++] = history;
    }
    qsort(histories.items, histories.count, sizeof *histories.items, name_index_compare);
    return histories;
}

struct table_histories histories_load(struct tx *tx, const char *endpoint_key)
{
    return unpack(tx, endpoint_key,
                  QUERY(tx, "SELECT name, state, failure FROM table_history WHERE endpoint = $1",
                        sql_text(endpoint_key)));
}

struct table_histories histories_load_failing(struct tx *tx, const char *endpoint_key,
                                              int64_t count_max)
{
    return unpack(tx, endpoint_key,
                  QUERY(tx,
                        "SELECT name, state, failure FROM table_history"
                        " WHERE endpoint = $1 AND failure > 0 AND failure >= $2"
                        " ORDER BY failure, name LIMIT $3",
                        sql_text(endpoint_key), sql_integer(FAILURE_COUNTS),
                        sql_integer(count_max)));
}

struct table_histories histories_load_page(struct tx *tx, const char *endpoint_key,
                                           const char *after_name, int64_t count_max,
                                           const char **out_last_name)
{
    struct rows rows = QUERY(tx,
                             "SELECT name, state, failure FROM table_history"
                             " WHERE endpoint = $1 AND name > $2 ORDER BY name LIMIT $3",
                             sql_text(endpoint_key), sql_text(text_or(after_name, "")),
                             sql_integer(count_max + 1));
    bool has_more = (int64_t)rows.count > count_max;
    rows.count -= has_more;
    *out_last_name = has_more ? rows.items[rows.count - 1][0] : NULL;
    return unpack(tx, endpoint_key, rows);
}

static void sum_up_tables(struct tx *tx, const char *endpoint_key)
{
#define COUNT_FAILING(kind)                                                                       \
    "(SELECT count(*) FROM table_history WHERE endpoint = $1 AND failure > 0 AND failure = " kind \
    ")"
    SEND_KEYED(tx, "endpoints",
               "UPDATE endpoints SET failing_tables = " COUNT_FAILING("$2") ", ignored_tables = " //
               COUNT_FAILING("$3") ", behind_since = (SELECT min(behind_since) FROM table_history"
                                   " WHERE endpoint = $1 AND behind_since > 0) WHERE id = $1",
               sql_text(endpoint_key), sql_integer(FAILURE_COUNTS), sql_integer(FAILURE_IGNORED));
}

void histories_put_in_doubt(struct tx *tx, const char *endpoint_key, int64_t lost_refresh)
{
    struct table_history history = table_history_in_doubt(NULL, lost_refresh);
    SEND(tx,
         "UPDATE table_history SET failure = 0, behind_since = 0, state = $2 WHERE endpoint = $1",
         sql_text(endpoint_key), sql_text(record_pack(tx->arena, &table_history_shape, &history)));
    sum_up_tables(tx, endpoint_key);
}

void history_save(struct tx *tx, const char *endpoint_key, const struct table_history *history)
{
    if (table_history_is_empty(history)) {
        SEND(tx, "DELETE FROM table_history WHERE endpoint = $1 AND name = $2",
             sql_text(endpoint_key), sql_text(history->name));
        return;
    }
    SEND(tx,
         "INSERT INTO table_history VALUES ($1, $2, $3, $4, $5)"
         " ON CONFLICT (endpoint, name) DO UPDATE SET failure = $3, state = $4, behind_since = $5",
         sql_text(endpoint_key), sql_text(history->name), sql_integer(failure_column(history)),
         sql_text(record_pack(tx->arena, &table_history_shape, history)),
         sql_integer(history->is_ignored ? 0 : history->behind_since_ms));
}

static const char *name_of(const struct judged_table *table)
{
    return text_or(table->facts.history->name, table->facts.key.name);
}

/* One query for the range of the changed names, which is mostly one row or nearly all. */
static struct table_histories load_changed(struct tx *tx, const char *endpoint_key,
                                           const struct history_changes *changes)
{
    const char *first = name_of(changes->items[0]);
    const char *last = first;
    EACH(table, changes) {
        first = strcmp(name_of(*table), first) < 0 ? name_of(*table) : first;
        last = strcmp(name_of(*table), last) > 0 ? name_of(*table) : last;
    }
    return unpack(tx, endpoint_key,
                  QUERY(tx,
                        "SELECT name, state, failure FROM table_history"
                        " WHERE endpoint = $1 AND name BETWEEN $2 AND $3",
                        sql_text(endpoint_key), sql_text(first), sql_text(last)));
}

void histories_update(struct tx *tx, const struct endpoint *endpoint,
                      const struct history_changes *changes)
{
    if (changes->count == 0)
        return;
    struct arena *outer = tx_begin_scratch(tx);
    const char *key = endpoint_key(tx->arena, endpoint->tenant, &endpoint->ref);
    struct table_histories stored = load_changed(tx, key, changes);
    int64_t worst_lag_ms = 0;
    EACH(table, changes) {
        struct table_history blank = {name_of(*table)};
        const struct table_history *found = name_index_find(NAME_INDEX(&stored), blank.name);
        struct table_facts facts = (*table)->facts;
        facts.history = found ? found : &blank;
        struct table_history updated =
            table_history_update(&facts, &(*table)->verdict, &changes->policy);
        if (!record_equal(&table_history_shape, &updated, facts.history))
            history_save(tx, key, &updated);
        worst_lag_ms =
            max_i64(worst_lag_ms, table_covered_lag_ms(&facts, &(*table)->verdict, tx->now_ms));
    }
    if (worst_lag_ms > 0)
        hours_add(tx, key, (struct hour){.worst_lag_ms = worst_lag_ms});
    endpoint_insert_if_absent(tx, endpoint);
    sum_up_tables(tx, key);
    tx_end_scratch(tx, outer);
}
