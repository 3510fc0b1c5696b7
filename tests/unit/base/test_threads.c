#include <stdatomic.h>

#include "lakesync/base/threads.h"
#include "unit/unit.h"
#include "waiting.h"

enum { WORK_ITEM_COUNT = 100 };

struct tally {
    atomic_int started;
    atomic_int running;
    atomic_bool is_holding;
    atomic_bool saw_too_many;
    int running_max;
};

struct task {
    struct work_item work_item;
    struct tally *tally;
    int place; /* Among those started. */
};

static void run_task(void *context)
{
    struct task *task = context;
    struct tally *tally = task->tally;
    task->place = tally->started++;
    if (++tally->running > tally->running_max)
        tally->saw_too_many = true;
    WAIT_UNTIL(!tally->is_holding);
    tally->running--;
}

static struct threads *submit_all(struct task *tasks, struct tally *tally)
{
    struct threads *threads = threads_new((size_t)tally->running_max);
    for (size_t i = 0; i < WORK_ITEM_COUNT; i++) {
        tasks[i] = (struct task){{.run = run_task, .context = &tasks[i]}, tally, -1};
        threads_submit(threads, &tasks[i].work_item);
    }
    return threads;
}

static void work_items_start_in_order_and_all_run_before_the_end(void **state)
{
    struct task tasks[WORK_ITEM_COUNT];
    struct tally tally = {.running_max = 1};

    threads_free(submit_all(tasks, &tally));

    for (int i = 0; i < WORK_ITEM_COUNT; i++)
        assert_int_equal(tasks[i].place, i);
}

static void blocked_work_items_get_threads_up_to_the_limit(void **state)
{
    struct task tasks[WORK_ITEM_COUNT];
    struct tally tally = {.running_max = 4, .is_holding = true};

    struct threads *threads = submit_all(tasks, &tally);
    WAIT_UNTIL(tally.running >= 4);
    tally.is_holding = false;
    threads_free(threads);

    assert_false(tally.saw_too_many);
    assert_int_equal(tally.started, WORK_ITEM_COUNT);
}

static void an_idle_thread_wakes_for_the_next_work_item(void **state)
{
    struct task tasks[WORK_ITEM_COUNT];
    struct tally tally = {.running_max = 2};
    struct threads *threads = submit_all(tasks, &tally);
    WAIT_UNTIL(tally.started == WORK_ITEM_COUNT && tally.running == 0);

    struct task late = {{.run = run_task, .context = &late}, &tally, -1};
    threads_submit(threads, &late.work_item);
    WAIT_UNTIL(tally.started > WORK_ITEM_COUNT);
    threads_free(threads);

    assert_int_equal(late.place, WORK_ITEM_COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(work_items_start_in_order_and_all_run_before_the_end),
        TEST(blocked_work_items_get_threads_up_to_the_limit),
        TEST(an_idle_thread_wakes_for_the_next_work_item),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
