/* What Fabric's refusals mean, and when to try again. */
#pragma once
#include "lakesync/tables/report.h"

/* The outside world, as far as a decision may see it. */
struct moment {
    int64_t now_ms;
    uint64_t random;
};

/* The same answer means different things to different calls. */
enum occasion { OCCASION_LOOK_UP, OCCASION_START, OCCASION_POLL, OCCASION_FAILED_OPERATION };

struct refusal {
    enum occasion occasion;
    int status;
    struct texts codes; /* Fabric's error codes, the outermost first. */
    bool not_retriable;
};

/* Sets the error's code, class, hint and cause: by Fabric's codes first, by the status second. */
void fault_classify(const struct refusal *refusal, const char *message, struct error *err);

/* From 1 s, doubling to 30 s, with jitter. `retries` counts those before this one. */
int64_t backoff_ms(int64_t retries, uint64_t random);

/* Whether the fault is simply waited out. */
bool fault_is_temporary(const struct error *fault);
bool fault_class_is_temporary(enum fault fault);
/* Whether a refresh that ended with this fault may have run all the same. */
bool fault_may_hide_report(const struct error *fault, bool had_started);
/* When to try again after such a fault. Counts it in `retries`. */
int64_t fault_retry_at_ms(const struct error *fault, int64_t *retries, struct moment moment);
