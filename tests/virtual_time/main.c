/* simulation --seeds COUNT runs the seeds from 1 on. simulation --seed N replays one, traced. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "lakesync/base/log.h"
#include "scenario.h"

/* Some must fail: passing faults can outlast the wait for SQL, and then fail all the jobs that
 * share it. One such seed would decide a short run, which may therefore lose as many jobs as a
 * longer. */
enum { HEALTHY_FAILURE_PERCENT_MAX = 1, HEALTHY_SAMPLE_MIN = 500 };

struct totals {
    int64_t counts[COUNTER_COUNT];
    int64_t healthy_count;
    int64_t healthy_successes;
};

static void run_seed(int64_t seed, bool is_traced, struct totals *totals)
{
    struct arena *arena = arena_new();
    struct world *world = world_new(arena, (uint64_t)seed);
    world->is_traced = is_traced;
    const struct accepted_jobs *jobs = scenario_run(world);
    for (enum counter what = 0; what < COUNTER_COUNT; what++)
        totals->counts[what] += world->counts[what];
    totals->healthy_count += jobs->healthy_count;
    totals->healthy_successes += jobs->healthy_successes;
    if (jobs->healthy_successes < jobs->healthy_count)
        printf("with --seed %" PRId64 ", a job without a lasting fault did not succeed\n", seed);
    arena_free(arena);
}

/* A service that does nothing breaks no rule, and neither does a world where nothing happens. */
static bool show_liveness(const struct totals *totals)
{
    bool saw_all = true;
    for (enum counter what = 0; what < COUNTER_COUNT; what++) {
        printf("%9" PRId64 "  %s%s\n", totals->counts[what], counter_names[what],
               totals->counts[what] > 0 ? "" : ": FAILED, it must happen");
        saw_all = saw_all && totals->counts[what] > 0;
    }
    int64_t failures = totals->healthy_count - totals->healthy_successes;
    int64_t failures_max =
        max_i64(totals->healthy_count, HEALTHY_SAMPLE_MIN) * HEALTHY_FAILURE_PERCENT_MAX / 100;
    printf("%" PRId64 " of %" PRId64 " jobs without a lasting fault did not succeed; %" PRId64
           " may\n",
           failures, totals->healthy_count, failures_max);
    return saw_all && totals->healthy_successes > 0 && failures <= failures_max;
}

int main(int argc, char **argv)
{
    int64_t number = 0;
    if (argc != 3 || (!text_equal(argv[1], "--seed") && !text_equal(argv[1], "--seeds")) ||
        !text_to_integer(argv[2], 1, INT32_MAX, &number)) {
        fputs("usage: simulation --seeds COUNT | --seed N\n", stderr);
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    log_configure(LOG_ERROR, LOG_TEXT);
    struct totals totals = {0};
    if (text_equal(argv[1], "--seed")) {
        run_seed(number, true, &totals);
        return EXIT_SUCCESS;
    }
    for (int64_t seed = 1; seed <= number; seed++)
        run_seed(seed, false, &totals);
    printf("%" PRId64 " seeds broke no rule\n", number);
    return show_liveness(&totals) ? EXIT_SUCCESS : EXIT_FAILURE;
}
