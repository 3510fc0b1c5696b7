#include <semaphore.h>

#include "unit/unit.h"

#include "lakesync/store/budgets.h"
#include "lakesync/store/histories.h"
#include "lakesync/store/job_search.h"
#include "lakesync/store/jobs.h"
#include "lakesync/store/lifecycle.h"
#include "lakesync/store/query.h"
#include "lakesync/store/refreshes.h"
#include "lakesync/store/results.h"
#include "lakesync/store/retention.h"

#define START_MS (20000 * DAY_MS)
#define WORKSPACE "11111111-1111-4111-8111-111111111111"

/* An argument names an empty PostgreSQL database to use instead. */
static const char *location = STORE_IN_MEMORY;

/* Most tests are one transaction, in which they move time themselves. */
struct fixture {
    struct arena *arena;
    struct store *store;
};

static int open_store(void **state)
{
    struct arena *arena = arena_new();
    struct fixture *fixture = arena_alloc(arena, sizeof *fixture);
    struct error err;
    *fixture =
        (struct fixture){arena, store_open((struct store_settings){location, &system_clock}, &err)};
    *state = fixture;
    return fixture->store ? 0 : -1;
}

static void drop_tables(struct tx *tx, void *unused)
{
    tx_execute(tx, &(struct statement){"DROP OWNED BY CURRENT_USER"});
}

static int close_store(void **state)
{
    struct fixture *fixture = *state;
    struct error err;
    bool is_clean = !store_is_shared(fixture->store) ||
                    store_write(fixture->store, fixture->arena, LAZY, drop_tables, NULL, &err);
    store_close(fixture->store);
    arena_free(fixture->arena);
    return is_clean ? 0 : -1;
}

static void in_transaction(void **state, tx_function *function)
{
    struct fixture *fixture = *state;
    struct error err;
    if (!store_write(fixture->store, fixture->arena, DURABLE, function, NULL, &err))
        fail_msg("%s", err.message);
}

#define TX_TEST(name)                                        \
    static void name##_body(struct tx *tx);                  \
    static void name##_at_start(struct tx *tx, void *unused) \
    {                                                        \
        tx->now_ms = START_MS;                               \
        name##_body(tx);                                     \
    }                                                        \
    static void name(void **state)                           \
    {                                                        \
        in_transaction(state, name##_at_start);              \
    }                                                        \
    static void name##_body(struct tx *tx)

struct accepted {
    bool is_accepted;
    struct job job;
    struct target target;
    struct error refusal;
};

static struct accepted accept_job(struct tx *tx, const char *lakehouse, const char *key)
{
    struct sync_request request = {0};
    LIST_ADD(tx->arena, &request.targets,
             (struct target_spec){.workspace = WORKSPACE, .item = lakehouse});
    struct accepted accepted = {
        .job = job_new(tx->arena, &request, "o'caller", tx->now_ms++, &system_entropy)};
    accepted.job.idempotency_key = key;
    accepted.job.request_digest = request_digest(tx->arena, &request);
    struct targets targets = job_make_targets(tx->arena, &accepted.job, &request.targets);
    accepted.target = targets.items[0];
    accepted.is_accepted = job_accept(tx, &accepted.job, &targets, &accepted.refusal);
    return accepted;
}

static void succeed(struct tx *tx, struct accepted *accepted)
{
    target_conclude(tx->arena, &accepted->target);
    struct job_end end = job_end_render(tx->arena, accepted->job,
                                        &(struct targets){&accepted->target, 1, 1}, tx->now_ms);
    job_end_save(tx, &end);
}

static void enqueue(struct tx *tx, struct target *target, const char *endpoint_id)
{
    target_resolve(tx->arena, target, &(struct endpoint_ref){.sql_endpoint_id = endpoint_id});
    struct target_row row =
        target_pack(tx->arena, target, target_advance(tx->arena, target, tx->now_ms), tx->now_ms);
    target_settle(tx, &row);
}

static struct tasks claim(struct tx *tx, enum task_kind kind)
{
    struct tasks claimed = {0};
    size_t room[TASK_KIND_COUNT] = {0};
    room[kind] = 10;
    tasks_claim(tx, room, entropy_next(&system_entropy), &claimed);
    return claimed;
}

static const char *document_of(struct tx *tx, const char *id)
{
    struct job_view view;
    return job_load(tx, id, DOCUMENT_WHOLE, &view) ? view.document : NULL;
}

static int64_t count_rows(struct tx *tx, const char *table)
{
    return rows_integer(tx_execute(tx, &(struct statement){text_format(
                                           tx->arena, "SELECT count(*) FROM %s", table)}),
                        -1);
}

TX_TEST(a_lease_keeps_others_out_until_it_runs_out)
{
    accept_job(tx, "gold", NULL);
    struct task first = claim(tx, TASK_TARGET).items[0];
    tx->now_ms += LEASE_MS - 1;
    task_renew(tx, &first);
    tx->now_ms += LEASE_MS - 1;
    assert_int_equal(claim(tx, TASK_TARGET).count, 0);
    tx->now_ms++;
    struct task second = claim(tx, TASK_TARGET).items[0];
    assert_false(task_is_held(tx, &first));
    assert_true(task_is_held(tx, &second));
}

TX_TEST(a_cancel_takes_the_lease_away_and_the_end_stands)
{
    const char *id = accept_job(tx, "gold", NULL).job.id;
    struct task task = claim(tx, TASK_TARGET).items[0];
    job_cancel(tx, id);
    const char *ended = document_of(tx, id);
    assert_contains(ended, "\"status\":\"canceled\"");
    assert_false(task_is_held(tx, &task));
    tx->now_ms += DAY_MS;
    jobs_expire(tx, NULL);
    job_cancel(tx, id);
    assert_string_equal(document_of(tx, id), ended);
    assert_int_equal(jobs_count_unfinished(tx), 0);
    assert_int_equal(tx->endings.count, 1);
}

TX_TEST(a_job_ends_at_its_deadline_and_no_sooner)
{
    struct job job = accept_job(tx, "gold", NULL).job;
    assert_int_equal(jobs_next_deadline_ms(tx), START_MS + 15 * MINUTE_MS);
    tx->now_ms = job.deadline_at_ms - 1;
    jobs_expire(tx, NULL);
    assert_contains(document_of(tx, job.id), "\"status\":\"queued\"");
    tx->now_ms++;
    jobs_expire(tx, NULL);
    assert_contains(document_of(tx, job.id), "\"code\":\"timeout\"");
}

TX_TEST(large_overdue_jobs_are_ended_in_separate_writes)
{
    for (int i = 0; i < 3; i++)
        accept_job(tx, "gold", NULL);
    SEND(tx, "UPDATE targets SET size = $1", sql_integer(MIB));
    tx->now_ms += DAY_MS;
    for (int left = 2; left >= 0; left--) {
        jobs_expire(tx, NULL);
        assert_int_equal(jobs_count_unfinished(tx), left);
    }
}

TX_TEST(a_job_whose_deadline_is_damaged_ends)
{
    accept_job(tx, "gold", NULL);
    /* Only SQLite can hold text there. */
    tx_ask(tx, store_is_server(location) ? "UPDATE jobs SET deadline_at = 0"
                                         : "UPDATE jobs SET deadline_at = 'damage'");
    assert_true(jobs_next_deadline_ms(tx) <= tx->now_ms);
    jobs_expire(tx, NULL);
    assert_int_equal(jobs_count_unfinished(tx), 0);
}

TX_TEST(no_refresh_takes_an_overdue_target)
{
    struct accepted accepted = accept_job(tx, "gold", NULL);
    enqueue(tx, &accepted.target, "e1");
    const char *queue = claim(tx, TASK_START).items[0].id;
    tx->now_ms = accepted.job.deadline_at_ms - 1;
    assert_int_equal(targets_waiting_at(tx, queue).count, 1);
    tx->now_ms++;
    assert_int_equal(targets_waiting_at(tx, queue).count, 0);
}

TX_TEST(a_large_result_is_taken_in_by_turns_that_a_cancel_passes_on)
{
    for (int i = 0; i < 5; i++) {
        struct accepted accepted = accept_job(tx, "gold", NULL);
        enqueue(tx, &accepted.target, "e1");
    }
    const char *queue = claim(tx, TASK_START).items[0].id;
    tx_ask(tx, "UPDATE targets SET stage = 'refreshing'");
    result_publish(tx, &(struct result_row){"r", queue, .state = "{}", .is_large = true});
    struct tasks turns = claim(tx, TASK_TARGET);
    assert_int_equal(turns.count, 2);
    job_cancel(tx, text_split(tx->arena, turns.items[0].id, ':').items[0]);
    assert_int_equal(claim(tx, TASK_TARGET).count, 1);
    assert_true(task_is_held(tx, &turns.items[1]));
}

TX_TEST(a_large_job_is_rendered_only_for_who_asks_for_that)
{
    const char *id = accept_job(tx, "gold", NULL).job.id;
    struct job_view view;
    assert_true(job_load_for(tx, id, &(struct job_reader){DOCUMENT_WHOLE, true}, &view) &&
                view.document);
    SEND(tx, "UPDATE targets SET size = $1", sql_integer(LARGE_JOB_SIZE));
    assert_true(job_load_for(tx, id, &(struct job_reader){DOCUMENT_WHOLE, true}, &view) &&
                !view.document);

    const char *document =
        text_format(tx->arena, "{\"id\":%016384d,\"targets\":[],\"targets_omitted\":0}", 1);
    view.job.status = STATUS_SUCCEEDED;
    job_mark_ended(tx, &view.job, job_pack_documents(tx->arena, document));
    job_save_state(tx, &view.job); /* As a callback does. */
    assert_true(job_load_for(tx, id, &(struct job_reader){DOCUMENT_WHOLE, true}, &view) &&
                !view.document);
    assert_string_equal(document_of(tx, id), document);
}

TX_TEST(targets_at_one_endpoint_make_one_refresh)
{
    const char *const endpoints[] = {"e1", "e1", "e2"};
    for (size_t i = 0; i < COUNT_OF(endpoints); i++) {
        struct accepted accepted = accept_job(tx, "gold", NULL);
        enqueue(tx, &accepted.target, endpoints[i]);
    }
    assert_int_equal(claim(tx, TASK_START).count, 2);
    assert_int_equal(claim(tx, TASK_TARGET).count, 0);
}

TX_TEST(a_key_is_held_for_ten_minutes_after_success)
{
    struct accepted first = accept_job(tx, "gold", "key");
    assert_int_equal(accept_job(tx, "silver", "key").refusal.code, ERROR_IDEMPOTENCY_CONFLICT);
    succeed(tx, &first);
    tx->now_ms += 10 * MINUTE_MS - 2;
    assert_string_equal(accept_job(tx, "gold", "key").job.id, first.job.id);
    assert_string_not_equal(accept_job(tx, "gold", "key").job.id, first.job.id);
}

TX_TEST(a_job_beyond_the_limit_is_refused)
{
    QUERY(tx, "UPDATE counters SET value = $1 WHERE name = 'unfinished_jobs'",
          sql_integer(UNFINISHED_JOBS_MAX - 1));
    struct accepted last = accept_job(tx, "gold", NULL);
    assert_true(last.is_accepted);
    assert_int_equal(accept_job(tx, "gold", NULL).refusal.code, ERROR_OVERLOADED);
    succeed(tx, &last);
    assert_true(accept_job(tx, "gold", NULL).is_accepted);
}

TX_TEST(a_list_goes_by_every_filter_at_once)
{
    struct accepted old = accept_job(tx, "gold", NULL);
    struct accepted running = accept_job(tx, "gold", NULL);
    struct accepted newest = accept_job(tx, "gold", NULL);
    succeed(tx, &old);
    succeed(tx, &newest);
    struct texts ids =
        jobs_list(tx, &(struct job_filter){"o'caller", "succeeded", WORKSPACE,
                                           .before_id = newest.job.id, .count_max = 10});
    assert_string_equal(texts_join(tx->arena, &ids, " "), old.job.id);
    ids = jobs_list(tx, &(struct job_filter){.count_max = 2});
    assert_string_equal(texts_join(tx->arena, &ids, " "),
                        text_format(tx->arena, "%s %s", newest.job.id, running.job.id));
}

TX_TEST(the_quota_is_shared_within_a_tenant_only)
{
    assert_int_equal(budget_draw(tx, "a", 1, false), 0);
    assert_true(budget_draw(tx, "a", 1, false) > START_MS + MINUTE_MS);
    assert_int_equal(budget_draw(tx, "b", 9, false), 0);
    budget_block(tx, "b", START_MS + 5000);
    budget_block(tx, "b", START_MS + 1000);
    assert_int_equal(budget_draw(tx, "b", 9, false), START_MS + 5000);
}

TX_TEST(retention_leaves_nothing_but_failing_endpoints)
{
    struct accepted accepted = accept_job(tx, "gold", NULL);
    succeed(tx, &accepted);
    struct endpoint endpoint = {.ref.sql_endpoint_id = "healthy"};
    endpoint_save(tx, &endpoint);
    endpoint.ref.sql_endpoint_id = "failing";
    endpoint_save(tx, &endpoint);
    history_save(tx, "healthy@", &(struct table_history){"orders", .passed.etag = "1"});
    history_save(tx, "failing@",
                 &(struct table_history){"orders", .failure.outcome = OUTCOME_FAILED});
    budget_block(tx, "bucket", tx->now_ms);
    tx->now_ms += DAY_MS - 1;
    store_sweep(tx, DAY_MS, 9);
    assert_non_null(document_of(tx, accepted.job.id));
    tx->now_ms++;
    store_sweep(tx, DAY_MS, 9);
    static const char *const tables[] = {"jobs", "job_workspaces", "targets", "task_queue",
                                         "budgets"};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        assert_int_equal(count_rows(tx, tables[i]), 0);
    assert_int_equal(count_rows(tx, "endpoints"), 1);
    assert_int_equal(count_rows(tx, "table_history"), 1);
    assert_int_equal(histories_load_failing(tx, "failing@", 9).count, 1);
}

static void read_leases(struct tx *tx, void *tasks)
{
    EACH(task, (struct tasks *)tasks)
        UNREAD(task_is_held(tx, task));
}

TX_TEST(a_lease_that_was_read_ahead_is_lost_all_the_same)
{
    const char *canceled = accept_job(tx, "a", NULL).job.id;
    accept_job(tx, "b", NULL);
    accept_job(tx, "c", NULL);
    struct tasks tasks = claim(tx, TASK_TARGET);
    assert_int_equal(tasks.count, 3);
    tx_read_ahead(tx, read_leases, &tasks);
    assert_int_equal(count_rows(tx, "targets"), 3); /* The leases travel with it. */
    task_schedule(tx, tasks.items[1].id, TASK_TARGET, tx->now_ms);
    assert_int_equal(tx->connection->memory.ahead.count, tx->connection->driver->is_shared ? 2 : 0);
    assert_false(task_is_held(tx, &tasks.items[1]));
    job_cancel(tx, canceled);
    assert_false(task_is_held(tx, &tasks.items[0]));
    tx_read_ahead(tx, read_leases, &tasks);
    assert_true(task_is_held(tx, &tasks.items[2]));
    tx_read_ahead(tx, read_leases, &tasks);
    assert_int_equal(count_rows(tx, "targets"), 2);
    tasks_reclaim(tx, NULL);
    assert_false(task_is_held(tx, &tasks.items[2]));
}

static void read_key(struct tx *tx, void *key)
{
    job_find_by_key(tx, "o'caller", key);
}

TX_TEST(a_key_that_was_read_ahead_is_taken_all_the_same)
{
    tx_read_ahead(tx, read_key, "second");
    accept_job(tx, "gold", "first");
    assert_int_equal(tx->connection->memory.ahead.count, tx->connection->driver->is_shared);
    struct job job =
        job_new(tx->arena, &(struct sync_request){0}, "o'caller", tx->now_ms, &system_entropy);
    job.idempotency_key = "second";
    job_insert(tx, &job);
    assert_string_equal(job_find_by_key(tx, "o'caller", "second"), job.id);
}

/* A statement that nobody waits for fails, and so many others follow it. */
static void accept_then_send_a_duplicate(struct tx *tx, void *followers)
{
    struct job job = accept_job(tx, "gold", NULL).job;
    job_insert(tx, &job);
    for (int i = 0; i < *(int *)followers; i++)
        store_probe(tx, NULL);
    assert_true(tx->failed || *(int *)followers == 0); /* A pipeline holds only so much. */
}

static void accept_then_fail(struct tx *tx, void *unused)
{
    accept_job(tx, "gold", NULL);
    count_rows(tx, "no_such_table");
}

static void expect_no_jobs(struct tx *tx, void *unused)
{
    assert_int_equal(count_rows(tx, "jobs"), 0);
}

static void a_failed_statement_undoes_its_transaction(void **state)
{
    struct fixture *fixture = *state;
    struct error err;
    assert_false(
        store_write(fixture->store, fixture->arena, DURABLE, accept_then_fail, NULL, &err));
    assert_int_equal(err.code, ERROR_STORE_UNAVAILABLE);
    in_transaction(state, expect_no_jobs);
}

static void a_failure_that_shows_late_undoes_its_transaction(void **state)
{
    struct fixture *fixture = *state;
    struct error err;
    for (int followers = 0; followers <= 1000; followers += 1000) {
        assert_false(store_write(fixture->store, fixture->arena, DURABLE,
                                 accept_then_send_a_duplicate, &followers, &err));
        assert_non_null(strcasestr(err.message, "unique"));
        in_transaction(state, expect_no_jobs);
    }
}

static void post(void *semaphore)
{
    sem_post(semaphore);
}

static void count_probes(struct tx *tx, void *out)
{
    store_probe(tx, NULL);
    *(int64_t *)out =
        rows_integer(tx_ask(tx, "SELECT value FROM counters WHERE name = 'probes'"), 0);
}

static void submitted_and_awaited_writes_run_once_and_in_order(void **state)
{
    enum { COUNT = 300 };
    const struct fixture *fixture = *state;
    struct {
        int64_t position;
        bool is_stored;
        struct error err;
        struct arena *arena;
    } *writes = arena_alloc(fixture->arena, COUNT * sizeof *writes);
    sem_t done;
    sem_init(&done, 0, 0);
    for (size_t i = 0; i < COUNT; i++) {
        writes[i].arena = arena_new();
        if (i % 150 == 140) {
            writes[i].is_stored = store_write(fixture->store, writes[i].arena, LAZY, count_probes,
                                              &writes[i].position, &writes[i].err);
            sem_post(&done);
        } else {
            store_submit(fixture->store, writes[i].arena, NULL, count_probes, &writes[i].position,
                         &writes[i].is_stored, &writes[i].err, (struct continuation){post, &done});
        }
    }
    for (size_t i = 0; i < COUNT; i++)
        sem_wait(&done);

    for (size_t i = 0; i < COUNT; i++) {
        assert_true(writes[i].is_stored);
        assert_int_equal(writes[i].position, i + 1);
        arena_free(writes[i].arena);
    }
    sem_destroy(&done);
}

#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, open_store, close_store)

int main(int argc, char **argv)
{
    if (argc > 1)
        location = argv[1];
    const struct CMUnitTest tests[] = {
        STORE_TEST(submitted_and_awaited_writes_run_once_and_in_order),
        STORE_TEST(a_lease_keeps_others_out_until_it_runs_out),
        STORE_TEST(a_cancel_takes_the_lease_away_and_the_end_stands),
        STORE_TEST(a_job_ends_at_its_deadline_and_no_sooner),
        STORE_TEST(large_overdue_jobs_are_ended_in_separate_writes),
        STORE_TEST(a_job_whose_deadline_is_damaged_ends),
        STORE_TEST(no_refresh_takes_an_overdue_target),
        STORE_TEST(a_large_result_is_taken_in_by_turns_that_a_cancel_passes_on),
        STORE_TEST(a_large_job_is_rendered_only_for_who_asks_for_that),
        STORE_TEST(targets_at_one_endpoint_make_one_refresh),
        STORE_TEST(a_key_is_held_for_ten_minutes_after_success),
        STORE_TEST(a_job_beyond_the_limit_is_refused),
        STORE_TEST(a_list_goes_by_every_filter_at_once),
        STORE_TEST(the_quota_is_shared_within_a_tenant_only),
        STORE_TEST(retention_leaves_nothing_but_failing_endpoints),
        STORE_TEST(a_key_that_was_read_ahead_is_taken_all_the_same),
        STORE_TEST(a_lease_that_was_read_ahead_is_lost_all_the_same),
        STORE_TEST(a_failed_statement_undoes_its_transaction),
        STORE_TEST(a_failure_that_shows_late_undoes_its_transaction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
