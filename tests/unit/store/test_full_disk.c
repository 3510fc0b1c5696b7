/* A limit on the size of files stands for the full disk: neither the database nor its write-ahead
 * log can grow, and both can still be overwritten. */
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "unit/unit.h"

#include "lakesync/base/log.h"
#include "lakesync/store/query.h"
#include "lakesync/store/retention.h"

#define FILE_SIZE_MAX MIB
#define JOB_SIZE (20 * KIB)

static void add_ended_job(struct tx *tx, void *unused)
{
    SEND(tx,
         "INSERT INTO jobs (id, caller, status, deadline_at, finished_at, state)"
         " VALUES ($1, '', 'succeeded', 1, 1, $2)",
         sql_text(id_new(tx->arena, tx->now_ms, &system_entropy)),
         sql_text(text_format(tx->arena, "%*s", (int)JOB_SIZE, "")));
}

static void count_jobs(struct tx *tx, void *out)
{
    *(int64_t *)out = rows_integer(tx_ask(tx, "SELECT count(*) FROM jobs"), 0);
}

/* Gives how many jobs it then holds. */
static int64_t fill(struct store *store, struct arena *arena)
{
    struct error err;
    for (int failures = 0; failures < 3;)
        failures = store_write(store, arena, LAZY, add_ended_job, NULL, &err) ? 0 : failures + 1;
    int64_t count = 0;
    assert_true(store_read(store, arena, count_jobs, &count, &err));
    return count;
}

static void retention_makes_room_on_a_full_disk(void **state)
{
    struct arena *arena = arena_new();
    const char *folder = mkdtemp(text_copy(arena, "/tmp/lakesync-XXXXXX"));
    const char *path = text_format(arena, "%s/full.db", folder);
    struct error err;
    struct store *store = store_open((struct store_settings){path, &system_clock}, &err);
    assert_non_null(store);
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){FILE_SIZE_MAX, before.rlim_max}), 0);

    int64_t held = fill(store, arena);
    for (int64_t i = 0; i < held; i++)
        store_maintain(store, arena, DAY_MS);
    int64_t left = -1;
    bool is_counted = store_read(store, arena, count_jobs, &left, &err);
    int64_t held_again = fill(store, arena);

    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    store_close(store);
    assert_true(unlink(path) == 0 && rmdir(folder) == 0);
    assert_in_range(held, FILE_SIZE_MAX / JOB_SIZE / 2, FILE_SIZE_MAX / JOB_SIZE);
    assert_true(is_counted);
    assert_int_equal(left, 0);
    assert_in_range(held_again, held - 1, held + 1);
    arena_free(arena);
}

int main(void)
{
    log_configure(LOG_OFF, LOG_AUTO);
    if (signal(SIGXFSZ, SIG_IGN) == SIG_ERR)
        return 1;
    const struct CMUnitTest tests[] = {cmocka_unit_test(retention_makes_room_on_a_full_disk)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
