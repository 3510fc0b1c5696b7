/* libpq's pipeline mode: statements queue up, and one round trip brings all their results. */
#pragma once
#include "lakesync/store/driver.h"

struct pg_conn; /* libpq's PGconn. */

/* Starts zeroed. A function that fails for any reason but a statement's own closes it. */
struct pipeline {
    struct pg_conn *server; /* NULL while it is not connected. */
    size_t queued;          /* Statements whose results are still to be read. */
    size_t queued_bytes;
    bool is_flushed; /* They are on their way, and no more may join them. */
    char state[8];   /* The SQLSTATE with which the last of them failed, if one did. */
};

/* Both give false. A NULL `why` stands for libpq's last message. */
bool pipeline_fail(const char *why, struct error *err);
bool pipeline_close(struct pipeline *self, const char *why, struct error *err);

/* Takes the connection over, even if it is bad. */
MUST_USE bool pipeline_open(struct pipeline *self, struct pg_conn *server, struct error *err);

/* Queues a statement whose rows are dropped. It waits only if much is queued. */
MUST_USE bool pipeline_send(struct pipeline *self, const struct statement *statement,
                            struct error *err);
/* Sends what is queued, and leaves its results for the next pipeline_wait. */
MUST_USE bool pipeline_flush(struct pipeline *self, struct error *err);
/* Waits for what is queued. The statements after one that fails do not run. */
bool pipeline_wait(struct pipeline *self, struct error *err);
/* Queues `first`, which may be NULL, and `queries`, and waits. */
MUST_USE bool pipeline_ask(struct pipeline *self, struct query *first,
                           const struct queries *queries, struct error *err);
