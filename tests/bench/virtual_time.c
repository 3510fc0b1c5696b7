/* How soon the end of a refresh is noticed, and at what cost in calls: the service against simple
 * scripts. Prints Markdown, and fails if a target is missed. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "lakesync/base/log.h"
#include "trial.h"

enum {
    SERVICE,
    EACH_SECOND,
    RETRY_AFTER,
    EACH_SECOND_RETRYING,
    RETRY_AFTER_RETRYING,
    CLIENT_COUNT
};

static const struct trial_client clients[CLIENT_COUNT] = {
    [SERVICE] = {"lakesync", .is_service = true},
    [EACH_SECOND] = {"poll each second"},
    [RETRY_AFTER] = {"obey Retry-After", .baseline = {.obeys_retry_after = true}},
    [EACH_SECOND_RETRYING] = {"poll each second, retry on a lock",
                              .baseline = {.retries_on_lock = true}},
    [RETRY_AFTER_RETRYING] = {"obey Retry-After, retry on a lock", .baseline = {true, true}},
};

/* The first has the target. */
static const struct workload polling[] = {
    {"history, 15% variation", 27, 1, 15, .unmeasured_rounds = 10, .rounds = 20},
    {"no history, 15% variation", 540, 1, 15, .rounds = 1},
    {"history, 50% variation", 27, 1, 50, .unmeasured_rounds = 10, .rounds = 20},
};

static const struct workload bursts[] = {
    {"100 workspaces", 100, 100, 15, .rounds = 1, .is_at_once = true},
    {"10 workspaces", 100, 10, 15, .rounds = 1, .is_at_once = true},
    {"1 workspace, timeout of an hour", 100, 1, 15, .rounds = 1, .timeout_s = 3600,
     .is_at_once = true},
};

/* Eight at a time, these refreshes need longer than the default timeout, whatever the quota. */
static const struct workload capped = {
    "1 workspace, default timeout (not judged)", 100, 1, 15, .rounds = 1, .is_at_once = true};

/* Where the last end falls between two polls is chance, and ours are 4% of the time apart. */
#define ONE_POLL_LATER 1.04

static bool report_target(const char *target, bool is_met)
{
    printf("\nTarget: %s. %s\n", target, is_met ? "Met." : "MISSED.");
    return is_met;
}

static bool compare_polling(void)
{
    struct figures all[COUNT_OF(polling)][RETRY_AFTER + 1];
    puts("| Refreshes of 40 to 300 s | Client | Mean delay (s) | Worst delay (s) | Calls a sync |");
    puts("|---|---|---:|---:|---:|");
    for (size_t w = 0; w < COUNT_OF(polling); w++) {
        for (size_t c = 0; c <= RETRY_AFTER; c++) {
            struct figures figures = all[w][c] = trial_run(&clients[c], &polling[w]);
            printf("| %s | %s | %.2f | %.1f | %.1f |\n", polling[w].name, clients[c].name,
                   figures.mean_late_s, figures.worst_late_s, figures.calls_per_sync);
        }
    }
    const struct figures *ours = &all[0][SERVICE];
    return report_target(
        "with history, at most 2 s late on a fifth of the one-second poller's calls",
        ours->failures == 0 && ours->mean_late_s <= 2 &&
            ours->calls_per_sync * 5 <= all[0][EACH_SECOND].calls_per_sync);
}

static struct figures run_burst(const struct trial_client *client, const struct workload *burst)
{
    struct figures figures = trial_run(client, burst);
    printf("| %s | %s | %" PRId64 " | %" PRId64 " | %.1f | %.0f |\n", burst->name, client->name,
           figures.failures, figures.throttled, figures.calls_per_sync, figures.elapsed_s);
    return figures;
}

static bool compare_bursts(void)
{
    bool is_met = true;
    puts("\n| 100 lakehouses at once in | Client | Failed | 429s | Calls a sync | All ended (s) |");
    puts("|---|---|---:|---:|---:|---:|");
    struct figures scripts[CLIENT_COUNT]; /* Workspaces make no difference to a script. */
    for (size_t c = EACH_SECOND; c < CLIENT_COUNT; c++)
        scripts[c] = run_burst(&clients[c], &bursts[0]);
    for (size_t w = 0; w < COUNT_OF(bursts); w++) {
        struct figures ours = run_burst(&clients[SERVICE], &bursts[w]);
        is_met = is_met && ours.failures == 0 && ours.throttled == 0 &&
                 (w > 0 || ours.elapsed_s <= scripts[RETRY_AFTER].elapsed_s * ONE_POLL_LATER);
    }
    run_burst(&clients[SERVICE], &capped);
    return report_target("under a quota of 200 calls a minute, no 429 and no failure, and in 100 "
                         "workspaces at most one poll behind obeying Retry-After",
                         is_met);
}

int main(void)
{
    log_configure(LOG_ERROR, LOG_TEXT);
    bool polls_well = compare_polling();
    return compare_bursts() && polls_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
