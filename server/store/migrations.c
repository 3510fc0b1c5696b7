/* The schema. A released migration never changes: add one.
 *
 * Columns are what queries need. The rest of a row is a record in `state`. */
#include <string.h>

#include "lakesync/store/health.h"
#include "lakesync/store/histories.h"
#include "lakesync/store/job_search.h"
#include "lakesync/store/query.h"
#include "lakesync/tables/judge.h"

static const char schema_1[] =
    "CREATE TABLE jobs (id {key} PRIMARY KEY, caller {key} NOT NULL, status TEXT NOT NULL,"
    "  deadline_at BIGINT NOT NULL, finished_at BIGINT, idempotency_key {key},"
    "  state TEXT NOT NULL, brief TEXT, document TEXT);"
    "CREATE INDEX jobs_by_deadline ON jobs (deadline_at) WHERE finished_at IS NULL;"
    "CREATE INDEX jobs_by_end ON jobs (finished_at) WHERE finished_at IS NOT NULL;"
    "CREATE INDEX jobs_by_status ON jobs (status, id);"
    "CREATE INDEX jobs_by_caller ON jobs (caller, id);"
    "CREATE INDEX jobs_by_key ON jobs (caller, idempotency_key) WHERE idempotency_key IS NOT NULL;"

    "CREATE TABLE job_workspaces (job_id {key} NOT NULL, workspace {key} NOT NULL,"
    "  PRIMARY KEY (job_id, workspace)) {clustered};"
    "CREATE INDEX jobs_by_workspace ON job_workspaces (workspace, job_id);"

    "CREATE TABLE targets (id {key} PRIMARY KEY, stage TEXT NOT NULL, queue {key},"
    "  state TEXT NOT NULL);"
    "CREATE INDEX targets_by_queue ON targets (queue, stage, id) WHERE queue IS NOT NULL;"

    "CREATE TABLE refreshes (id {key} PRIMARY KEY, workspace {key} NOT NULL, stage TEXT NOT NULL,"
    "  queued_at BIGINT NOT NULL, state TEXT NOT NULL);"
    "CREATE INDEX refreshes_by_workspace ON refreshes (workspace, stage, queued_at, id);"

    "CREATE TABLE endpoints (id {key} PRIMARY KEY, last_success_at BIGINT,"
    "  failing_tables BIGINT NOT NULL, kept_from BIGINT NOT NULL, state TEXT NOT NULL);"
    "CREATE INDEX endpoints_by_age ON endpoints (kept_from);"

    "CREATE TABLE tasks (id {key} PRIMARY KEY, kind TEXT NOT NULL, due_at BIGINT NOT NULL,"
    "  lease BIGINT NOT NULL) {clustered};"
    "CREATE INDEX tasks_by_time ON tasks (kind, due_at);"

    "CREATE TABLE budgets (id {key} PRIMARY KEY, blocked_until BIGINT NOT NULL,"
    "  newest_second BIGINT NOT NULL, calls TEXT NOT NULL);"

    "CREATE TABLE counters (name {key} PRIMARY KEY, value BIGINT NOT NULL);"
    "INSERT INTO counters VALUES ('unfinished_jobs', 0), ('probes', 0);";

/* Renaming `tasks` makes every write fail on a replica of format 1 that is still up. Unfinished
 * targets start again, since their tables were kept in another form. */
static const char schema_2[] =
    "ALTER TABLE tasks RENAME TO task_queue;"

    "CREATE TABLE table_history (endpoint {key} NOT NULL, name {key} NOT NULL,"
    "  failure BIGINT NOT NULL, state TEXT NOT NULL, behind_since BIGINT NOT NULL,"
    "  PRIMARY KEY (endpoint, name)) {clustered};"
    "CREATE INDEX tables_by_lag ON table_history (endpoint, behind_since) WHERE behind_since > 0;"
    "CREATE INDEX tables_by_failure ON table_history (endpoint, failure, name) WHERE failure > 0;"

    "ALTER TABLE endpoints ADD COLUMN workspace {key};"
    "ALTER TABLE endpoints ADD COLUMN workspace_name TEXT;"
    "ALTER TABLE endpoints ADD COLUMN item {key};"
    "ALTER TABLE endpoints ADD COLUMN name TEXT;"
    "ALTER TABLE endpoints ADD COLUMN ignored_tables BIGINT NOT NULL DEFAULT 0;"
    "ALTER TABLE endpoints ADD COLUMN health TEXT NOT NULL DEFAULT 'healthy';"
    "ALTER TABLE endpoints ADD COLUMN health_state TEXT;"
    "ALTER TABLE endpoints ADD COLUMN behind_since BIGINT;"
    "CREATE INDEX endpoints_by_workspace ON endpoints (workspace);"
    "CREATE INDEX endpoints_by_workspace_name ON endpoints (lower(workspace_name));"

    "CREATE TABLE hours (endpoint {key} NOT NULL, at BIGINT NOT NULL, syncs BIGINT NOT NULL,"
    "  failures BIGINT NOT NULL, worst_lag BIGINT NOT NULL, PRIMARY KEY (endpoint, at)) "
    "{clustered};"
    "CREATE INDEX hours_by_time ON hours (at);"

    "CREATE TABLE watches (name {key} PRIMARY KEY, state TEXT NOT NULL, request TEXT NOT NULL);"
    "CREATE TABLE watched (id {key} PRIMARY KEY, watch {key} NOT NULL, endpoint {key} NOT NULL,"
    "  health TEXT, state TEXT NOT NULL);"
    "CREATE INDEX watched_by_watch ON watched (watch, id);"
    "CREATE INDEX watched_by_endpoint ON watched (endpoint);"

    "CREATE TABLE outboxes (id {key} PRIMARY KEY, used_at BIGINT NOT NULL, pending BIGINT NOT NULL,"
    "  state TEXT NOT NULL);"

    "ALTER TABLE jobs ADD COLUMN request TEXT;"
    "CREATE TABLE job_terms (job_id {key} NOT NULL, term {key} NOT NULL,"
    "  PRIMARY KEY (job_id, term)) {clustered};"
    "CREATE INDEX jobs_by_term ON job_terms (term, job_id);"

    "CREATE TABLE results (id {key} PRIMARY KEY, awaited_until BIGINT NOT NULL, attempt TEXT,"
    "  state TEXT NOT NULL);"

    "ALTER TABLE refreshes ADD COLUMN api TEXT;"
    "ALTER TABLE refreshes ADD COLUMN operation TEXT;"

    "ALTER TABLE targets ADD COLUMN result {key};"
    "ALTER TABLE targets ADD COLUMN size BIGINT;"
    "UPDATE targets SET size = length(state);"
    "ALTER TABLE targets ADD COLUMN need TEXT;"
    "ALTER TABLE targets ADD COLUMN yields BIGINT NOT NULL DEFAULT 0;"
    "ALTER TABLE targets ADD COLUMN facts TEXT;"
    "CREATE INDEX targets_by_result ON targets (result, id) WHERE result IS NOT NULL;"
    "UPDATE targets SET stage = 'resolving', queue = NULL WHERE stage <> 'done';"
    "DELETE FROM task_queue WHERE kind = 'target';"
    "INSERT INTO task_queue SELECT id, 'target', 1, 0 FROM targets WHERE stage <> 'done';";

/* Format 1 kept an endpoint's failing tables in the endpoint's own row. */
struct failing_table {
    const char *name;
    struct table_failure failure;
};

struct failing_tables {
    LIST_OF(struct failing_table);
};

static const struct field failing_fields[] = {
    FIELD("name", struct failing_table, name),
    {"failure", FIELD_INLINE, offsetof(struct failing_table, failure), &table_failure_shape},
};
static const struct shape failing_shape = SHAPE(struct failing_table, failing_fields);
static const struct field list_fields[] = {{"failing_tables", FIELD_LIST, 0, &failing_shape}};
static const struct shape list_shape = SHAPE(struct failing_tables, list_fields);

static void move_failing_tables(struct tx *tx)
{
    struct texts keys =
        rows_texts(tx->arena, tx_ask(tx, "SELECT id FROM endpoints WHERE failing_tables > 0"));
    EACH(key, &keys) {
        struct arena *outer = tx_begin_scratch(tx);
        struct rows rows = QUERY(tx, "SELECT state FROM endpoints WHERE id = $1", sql_text(*key));
        struct failing_tables tables = {0};
        if (rows.count == 0 || !tx_unpack(tx, &list_shape, rows.items[0][0], &tables) ||
            tables.count == 0) {
            endpoint_lose_history(tx, *key);
            SEND(tx, "UPDATE endpoints SET failing_tables = 0 WHERE id = $1", sql_text(*key));
        }
        EACH(table, &tables) {
            table->failure.outcome =
                text_equal(table->failure.error.code, NOT_SYNCED) ? OUTCOME_STALE : OUTCOME_FAILED;
            if (table->name)
                history_save(tx, *key, &(struct table_history){table->name, table->failure});
            else
                endpoint_lose_history(tx, *key);
        }
        tx_end_scratch(tx, outer);
    }
}

/* Its last success moves into its health, and its names get columns. */
static void give_health(struct tx *tx)
{
    struct rows rows = tx_ask(tx, "SELECT id, last_success_at FROM endpoints");
    EACH(row, &rows) {
        struct arena *outer = tx_begin_scratch(tx);
        const char *key = (*row)[0];
        struct endpoint endpoint = endpoint_load(tx, key);
        endpoint_save(tx, &endpoint);
        endpoint_save_health(tx, key,
                             &(struct health){.last_success_at_ms = cell_integer((*row)[1])});
        health_record(tx, key, &(struct health_event){0});
        tx_end_scratch(tx, outer);
    }
}

static void index_job(struct tx *tx, const char *id, const char *brief)
{
    struct error err;
    const cJSON *job = json_parse(tx->arena, brief, strlen(brief), &err);
    struct labels labels = {0};
    JSON_EACH(label, json_get(job, "labels"))
        if (cJSON_IsString(label))
            LIST_ADD(tx->arena, &labels, (struct label){label->string, label->valuestring});
    job_index_labels(tx, id, &labels);
    JSON_EACH(target, json_get(job, "targets"))
        job_index_endpoint(
            tx, id,
            &(struct endpoint_ref){.item_id = json_text(target, "item_id"),
                                   .name = json_text(target, "name"),
                                   .sql_endpoint_id = json_text(target, "sql_endpoint_id")});
}

/* Only the newest that have ended, so that a start-up stays short. */
static void index_jobs(struct tx *tx)
{
    enum { BATCH = 200, BATCHES_MAX = 250 };
    const char *before_id = "g";
    for (int batch = 0; batch < BATCHES_MAX && before_id; batch++) {
        struct arena *outer = tx_begin_scratch(tx);
        struct rows rows = QUERY(tx,
                                 "SELECT id, coalesce(brief, document, '') FROM jobs WHERE id < $1"
                                 " ORDER BY id DESC LIMIT $2",
                                 sql_text(before_id), sql_integer(BATCH));
        EACH(row, &rows)
            index_job(tx, (*row)[0], (*row)[1]);
        before_id = rows.count == BATCH ? text_copy(outer, rows.items[BATCH - 1][0]) : NULL;
        tx_end_scratch(tx, outer);
    }
}

static void move_to_format_2(struct tx *tx)
{
    move_failing_tables(tx);
    give_health(tx);
    index_jobs(tx);
}

static const struct {
    const char *script;
    void (*then)(struct tx *tx);
} migrations[] = {{schema_1}, {schema_2, move_to_format_2}};

static const char *replace(struct arena *arena, const char *text, const char *mark,
                           const char *with)
{
    struct buffer replaced = {.arena = arena};
    for (const char *at = strstr(text, mark); at; at = strstr(text, mark)) {
        buffer_add(&replaced, text, (size_t)(at - text));
        buffer_add_text(&replaced, with);
        text = at + strlen(mark);
    }
    buffer_add_text(&replaced, text);
    return replaced.data;
}

static void run_script(struct tx *tx, const char *script)
{
    const struct driver *driver = tx->connection->driver;
    script = replace(tx->arena, script, "{key}", driver->key_type);
    script = replace(tx->arena, script, "{clustered}", driver->clustered);
    struct texts statements = text_split(tx->arena, script, ';');
    EACH(sql, &statements)
        tx_ask(tx, *sql);
}

int64_t store_migrations_due(struct tx *tx)
{
    const int64_t newest = COUNT_OF(migrations);
    if (tx_ask(tx, tx->connection->driver->schema_query).count == 0)
        return newest;
    int64_t version = rows_integer(tx_ask(tx, "SELECT max(version) FROM schema_migrations"), 0);
    if (version > newest) {
        tx->failed = true;
        error_format(tx->err, ERROR_STORE_UNAVAILABLE,
                     "the database has schema %d, which is newer than this lakesync knows (%d)",
                     (int)version, (int)newest);
        tx->err->hint = "Run the newer release, or restore a back-up from before the upgrade.";
    }
    return clamp_i64(newest - version, 0, newest);
}

void store_migrate(struct tx *tx, void *unused)
{
    (void)unused;
    const int64_t newest = COUNT_OF(migrations);
    tx_ask(tx, "CREATE TABLE IF NOT EXISTS schema_migrations (version BIGINT PRIMARY KEY)");
    for (int64_t version = newest - store_migrations_due(tx); version < newest; version++) {
        run_script(tx, migrations[version].script);
        if (migrations[version].then)
            migrations[version].then(tx);
        SEND(tx, "INSERT INTO schema_migrations VALUES ($1)", sql_integer(version + 1));
    }
}
