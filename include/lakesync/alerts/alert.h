/* When to tell a destination of an endpoint. Each endpoint's present health is compared with what
 * the destination was last told, so nothing depends on having seen a change happen. */
#pragma once
#include "lakesync/refresh/health.h"

/* An endpoint as it is now. */
struct endpoint_status {
    const char *key;
    const char *tenant;
    struct health health;
    int64_t failing_tables;
};

struct endpoint_statuses {
    LIST_OF(struct endpoint_status);
};

/* What a destination knows of an endpoint. It is open until the endpoint recovers, and is kept for
 * an hour after that. */
struct alert {
    const char *key;
    struct texts causes; /* Those that need no further message. */
    bool is_announced;   /* A message has reported it, so its recovery gets one too. */
    bool is_flapping;
    int64_t told_at_ms;
    int64_t told_tables;           /* How many were failing then. */
    int64_t credential_told_at_ms; /* If a message blamed the credential, and none has since said
                                    * that it works. */
    int64_t recovered_at_ms;
    int64_t forgotten_at_ms; /* The endpoint's, when the alert was opened. */
};

struct alerts {
    LIST_OF(struct alert);
    int64_t waiting_since_ms; /* When the oldest change that is not yet told was noticed, or 0. */
    int64_t recovery_told_at_ms;
};

extern const struct shape alerts_shape;

/* An endpoint that a message reports on. */
struct change {
    const struct endpoint_status *status;
    bool is_flapping;
};

struct changes {
    LIST_OF(struct change);
};

/* The rejected credential that is behind the endpoint's trouble, or NULL. */
const struct problem *health_credential_problem(const struct health *health);

/* Gives the changes that a message must report now, the most telling first, and counts them as
 * told. `statuses` has every endpoint that is not healthy or has an alert. An alert whose endpoint
 * is absent or was forgotten is dropped without a message. */
struct changes alerts_compare(struct arena *arena, struct alerts *alerts,
                              const struct endpoint_statuses *statuses, int64_t wait_ms,
                              int64_t now_ms);

/* After a message was given up: the next one reports again on all that is not healthy. */
void alerts_start_over(struct alerts *alerts);
