/* What callers were promised, and the rules about jobs, checked against the store and the lake:
 *
 * - No job succeeds while a table that it needs is behind the job's arrival.
 * - No accepted job is lost, or runs past its deadline.
 * - An ended job never changes. */
#pragma once
#include "service.h"

/* Once the trouble is over, this is time enough for any job. */
#define PATIENT_TIMEOUT_MS HOUR_MS

/* What a job asked of one lakehouse. */
struct claim {
    struct lakehouse *lakehouse;
    struct order order;
    unsigned ignored;
    int64_t versions[TABLE_COUNT]; /* That the endpoint must reach; 0 for a table not needed. */
};

struct claims {
    LIST_OF(struct claim);
};

struct entry {
    struct job job;
    struct claims claims;
    bool is_excused;    /* It was canceled, had little time, or needed a table that cannot sync. */
    const char **cells; /* Its row as it was when it ended, or NULL. */
};

struct ledger {
    struct service *service;
    LIST_OF(struct entry);
    int64_t healthy_count; /* Ended jobs without an excuse. */
    int64_t healthy_successes;
};

/* Notes a job that was accepted just now, with the versions that its tables have. */
void ledger_add(struct ledger *ledger, struct job job, struct claims claims);

/* After every event. */
void ledger_check(struct ledger *ledger);
/* Long after the last job: nothing but ended jobs may be left. */
void ledger_check_rest(struct ledger *ledger);
